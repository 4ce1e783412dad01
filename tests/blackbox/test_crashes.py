"""Ending a busy server, by kill -9 or by asking: what it acknowledged is kept, and kept once."""

import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support.client import CONNECTION_LOST, encode
from support.clock import wait_until
from support.raw_http import RawConnection
from support.shop import action, adjustment, goods_back, ids, order

OPENING_UNITS = 1_000_000


class Buyer:
    """Lives through one order after another, and resends whatever got no answer."""

    def __init__(self, shop, name):
        self.shop = shop
        self.acknowledged = Counter()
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
        self.acknowledged[event] += 1
        self._next = next(self._writes)

    def run_until_cut_off(self):
        with pytest.raises(CONNECTION_LOST):
            while True:
                self.step()


class Crowd:
    def __init__(self, shop):
        shop.receive({"A": OPENING_UNITS, "B": OPENING_UNITS})
        self._shop = shop
        self._start = shop.events()[-1]["id"]
        self._buyers = [Buyer(shop, f"buyer{number}") for number in range(12)]

    def acknowledged(self):
        return sum((buyer.acknowledged.copy() for buyer in self._buyers), Counter())

    def recorded(self):
        return Counter((event["type"].removeprefix("holdfast."), event["subject"])
                       for event in self._shop.events(cursor=self._start))

    @contextmanager
    def rushing(self, warm_up_writes):
        """The body must end the server."""
        goal = self.acknowledged().total() + warm_up_writes
        with ThreadPoolExecutor(len(self._buyers)) as pool:
            runs = [pool.submit(buyer.run_until_cut_off) for buyer in self._buyers]
            wait_until(lambda: self.acknowledged().total() >= goal or all(r.done() for r in runs),
                       "the load to build")
            yield
        for run in runs:
            run.result()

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
