"""Ending a busy server, by kill -9 or by asking: what it acknowledged is kept, and kept once."""

import itertools
import random
import signal
import time

import pytest

from support.client import encode
from support.clock import wait_until
from support.crowd import OPENING_UNITS, Crowd, under_load
from support.raw_http import RawConnection
from support.shop import freeze, goods_back, ids, order


def test_every_acknowledged_write_survives_kill_after_kill_and_counts_once(server, shop, store):
    crowd, chance = Crowd(shop), random.Random(1)
    # Only the embedded store has a recovery of its own, which later kills find in new states.
    for _ in range(12 if store == "embedded" else 4):
        with crowd.rushing(warm_up_writes=chance.randint(1, 400)):
            server.kill()
        server.start()

        assert crowd.acknowledged() <= crowd.recorded()
        crowd.settle_doubts()
        assert crowd.acknowledged() == crowd.recorded()
        crowd.require_stock_to_match()
        shop.require_no_drift()


def test_bulk_writes_and_all_that_readers_saw_of_them_survive_kills(server, shop, store):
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

    # A database does its tidying up in a process that these kills do not reach.
    for goal in range(15_000, 75_000, 15_000) if store == "embedded" else (4_000, 8_000):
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


@pytest.mark.one_node
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
def test_a_clean_stop_answers_every_write_that_it_applies(server, shop, signal_number):
    crowd = Crowd(shop)
    with crowd.rushing(warm_up_writes=200):
        server.process.send_signal(signal_number)
        assert server.wait() == 0
    server.start()

    assert crowd.acknowledged() == crowd.recorded()
    crowd.require_stock_to_match()


@pytest.mark.one_node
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
