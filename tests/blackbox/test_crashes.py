"""Ending a busy server, by kill -9 or by asking: what it acknowledged is kept, and kept once."""

import itertools
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from support.client import CONNECTION_LOST, encode
from support.clock import wait_until
from support.raw_http import RawConnection
from support.shop import action, adjustment, freeze, goods_back, ids, order

OPENING_UNITS = 1_000_000


@contextmanager
def under_load(steps, is_warm):
    """Repeats each step on its own thread. Once `is_warm()`, the body must end the server."""
    body_has_ended = threading.Event()

    def repeat(step):
        with suppress(*CONNECTION_LOST):
            while not body_has_ended.is_set():
                step()

    with ThreadPoolExecutor(len(steps)) as pool:
        runs = [pool.submit(repeat, step) for step in steps]
        try:
            wait_until(lambda: is_warm() or any(run.done() for run in runs), "the load to build")
            ended_early = any(run.done() for run in runs)
            yield
        finally:
            body_has_ended.set()
    for run in runs:
        run.result()
    assert not ended_early, "a client was cut off while the server was up"


class Buyer:
    """Lives through one order after another, and resends whatever got no answer."""

    def __init__(self, shop, name):
        self.shop = shop
        self.acknowledged = []
        self._writes = (write for number in itertools.count()
                        for write in self._life_of(f"{name}-{number}"))
        self._next = next(self._writes)

    @staticmethod
    def _life_of(id):
        """Each write, with the type and subject of the event that it raises."""
        yield adjustment(id, {"A": 1, "B": 1}), ("adjustment.applied", id)
        yield order(id, {"A": 3, "B": 3}), ("order.reserved", id)
        yield action(id, "confirm", payment="p"), ("order.confirmed", id)
        yield action(id, "ship", id="s"), ("order.shipped", id)
        yield goods_back(id, {"A": 1, "B": 1}, order=id), ("return.restocked", id)

    def step(self):
        write, event = self._next
        reply = self.shop.send(write)
        if reply.status == 503:
            raise ConnectionError("the server is stopping")
        reply.expect(200, 201)
        self.acknowledged.append(event)
        self._next = next(self._writes)


class Crowd:
    def __init__(self, shop):
        shop.receive({"A": OPENING_UNITS, "B": OPENING_UNITS})
        self._shop = shop
        self._start = shop.events()[-1]["id"]
        self._buyers = [Buyer(shop, f"buyer{number}") for number in range(12)]

    def acknowledged(self):
        return Counter(event for buyer in self._buyers for event in buyer.acknowledged)

    def recorded(self):
        return Counter((event["type"].removeprefix("holdfast."), event["subject"])
                       for event in self._shop.events(cursor=self._start))

    def rushing(self, warm_up_writes):
        goal = self.acknowledged().total() + warm_up_writes
        return under_load([buyer.step for buyer in self._buyers],
                          lambda: self.acknowledged().total() >= goal)

    def settle_doubts(self):
        for buyer in self._buyers:
            buyer.step()

    def require_stock_to_match(self):
        done = Counter(kind for kind, _ in self.acknowledged())
        came_in = done["adjustment.applied"] + done["return.restocked"]
        held, paid, shipped = (3 * done[f"order.{s}"] for s in ("reserved", "confirmed", "shipped"))
        expected = (OPENING_UNITS + came_in - shipped, held - paid, paid - shipped)
        assert self._shop.counters("A") == self._shop.counters("B") == expected


def test_every_acknowledged_write_survives_kill_after_kill_and_counts_once(server, shop):
    crowd, chance = Crowd(shop), random.Random(1)
    for _ in range(12):
        with crowd.rushing(warm_up_writes=chance.randint(1, 400)):
            server.kill()
        server.start()

        assert crowd.acknowledged() <= crowd.recorded()
        crowd.settle_doubts()
        assert crowd.acknowledged() == crowd.recorded()
        crowd.require_stock_to_match()
        shop.require_no_drift()


def test_bulk_writes_and_all_that_readers_saw_of_them_survive_kills(server, shop):
    """Heavy enough that the store is also tidying up in the background when the kill comes."""
    shop.receive({"MUG": OPENING_UNITS})
    numbers, acknowledged, cursors = itertools.count(), [], [None]

    def write():
        order_ids = [f"o{next(numbers)}" for _ in range(2_000)]
        shop.given_many(order(id, {"MUG": 1}, metadata={"note": id * 60}) for id in order_ids)
        acknowledged.extend(order_ids)

    def read():
        shop.get("/v1/orders", state="reserved", limit=1).expect(200)
        cursors.append(shop.get("/v1/events", cursor="now").expect(200)["next_cursor"])

    for goal in range(15_000, 75_000, 15_000):
        with under_load([write, write, read], lambda: len(acknowledged) >= goal):
            server.kill()
        server.start()
        shop.get("/v1/events", cursor=cursors[-1], limit=1).expect(200)

    listed = ids(shop.list("/v1/orders", sku="MUG", state="reserved"))
    assert set(acknowledged) <= set(listed)
    assert len(listed) == len(set(listed)) == shop.counters("MUG")[1]


def test_a_return_that_waits_for_a_thaw_is_restocked_once_after_a_crash(server, shop):
    shop.receive({"MUG": 1})
    shop.given(freeze("f", seconds=2))
    shop.send(goods_back("r", {"MUG": 1})).expect(202)
    server.kill()
    server.start()
    wait_until(lambda: shop.show("returns", "r")["state"] == "restocked", "the thaw")
    server.kill()
    server.start()

    assert shop.available("MUG") == 2
    assert shop.subjects("return.restocked") == ["r"]


def test_kills_during_recovery_lose_nothing(server, shop):
    shop.receive({"MUG": OPENING_UNITS})
    order_ids = [f"o{number}" for number in range(20_000)]
    shop.given_many(order(id, {"MUG": 1}) for id in order_ids)
    server.kill()
    for delay_seconds in (0.01, 0.02, 0.04, 0.08, 0.16):
        server.launch()
        time.sleep(delay_seconds)
        server.kill()
    server.start()

    assert shop.counters("MUG") == (OPENING_UNITS, len(order_ids), 0)
    assert ids(shop.list("/v1/orders", state="reserved")) == order_ids


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
def test_a_clean_stop_answers_every_write_that_it_applies(server, shop, signal_number):
    crowd = Crowd(shop)
    with crowd.rushing(warm_up_writes=200):
        server.process.send_signal(signal_number)
        assert server.wait() == 0
    server.start()

    assert crowd.acknowledged() == crowd.recorded()
    crowd.require_stock_to_match()


def test_a_clean_stop_waits_for_a_request_that_has_begun(server, shop):
    shop.receive({"MUG": 1})
    path, body = order("o", {"MUG": 1})
    with RawConnection(server) as client:
        length = f"Content-Length: {len(encode(body))}"
        go_on = client.exchange(client.head("POST", path, length, "Expect: 100-continue"))
        assert go_on.status == 100
        server.process.terminate()
        wait_until(lambda: server.logged("stopping"), "the stop to begin")
        client.exchange(encode(body)).expect(201)
    assert server.wait() == 0

    assert server.start().shop.state("o") == "reserved"


def test_a_clean_stop_is_not_held_up_by_long_polls_or_stalled_clients(deployment):
    server = deployment.start(transfer_timeout=600, idle_timeout=600)
    with RawConnection(server) as poll, RawConnection(server) as stalled, RawConnection(server):
        poll.send(poll.head("GET", "/v1/events?wait=300"))
        stalled.send(b"POST /v1/ord")
        assert server.shop.events() == []
        server.stop()

        assert poll.read_reply().expect(200)["items"] == []
