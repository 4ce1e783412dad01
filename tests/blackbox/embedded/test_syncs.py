"""Acknowledged means synced. Killing the server cannot show that, as the page cache outlives it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import CONNECTION_LOST
from support.shop import (action, adjustment, count, freeze, goods_back, ids, lines, order, setting,
                          statuses)
from support.strace import SYNCS, WRITES, Trace

# Widens the gap in which an early reply would show.
SLOW_DISK = "delay_enter=10ms"


@pytest.fixture
def server(deployment):
    """Not started, since each test starts it under strace."""
    return deployment.add(threads=2)


def sends(calls, text):
    return [call for call in calls if call.is_on_socket and text in call.text]


def synced_at(calls, marker):
    """The line of the trace from which the first logged write that holds `marker` is on disk."""
    on_log = [call for call in calls if call.is_on_store_log]
    write = next(call for call in on_log if call.name in WRITES and marker in call.text)
    sync = next(call for call in on_log
                if call.name in SYNCS and call.target == write.target and call.began > write.ended)
    assert "= 0" in sync.text
    return sync.ended


def test_every_kind_of_write_is_synced_before_its_reply(server):
    trace = Trace(server, SLOW_DISK)
    writes = {
        "mark-adjustment": adjustment("mark-adjustment", {"MUG": 9}),
        "mark-count": count("mark-count", {"MUG": 8}),
        "mark-order": order("mark-order", {"MUG": 2}),
        "mark-payment": action("mark-order", "confirm", payment="mark-payment"),
        "mark-return": goods_back("mark-return", {"MUG": 1}),
        "mark-early-cancel": action("mark-early-cancel", "cancel"),
        "mark-item": setting("items", "MUG", name="mark-item"),
        "mark-sale": setting("sales", "mark-sale", skus=["MUG"]),
        "mark-freeze": freeze("mark-freeze"),
    }
    server.shop.given(*writes.values())
    server.shop.given_many([order("mark-batched", {"MUG": 1})])
    calls = trace.finish()

    for marker in [*writes, "mark-batched"]:
        assert synced_at(calls, marker) < sends(calls, marker)[0].began, marker


def test_no_reply_refusal_or_event_gets_ahead_of_the_sync_that_it_rests_on(server):
    trace = Trace(server, SLOW_DISK)
    shop = server.shop
    shop.receive({"MUG": 20})
    cursor = shop.get("/v1/events", cursor="now").expect(200)["next_cursor"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(shop.get, "/v1/events", cursor=cursor, wait=30)
        replies = shop.race(order(f"mark-{buyer:02}", {"MUG": 1}) for buyer in range(40))
        assert poll.result().expect(200)["items"]
    assert statuses(replies) == {201: 20, 409: 20}
    calls = trace.finish()

    winners = [reply.body["id"] for reply in replies if reply.status == 201]
    for winner in winners:
        assert synced_at(calls, winner) < sends(calls, winner)[0].began, winner
    last_unit_sold_at = max(synced_at(calls, winner) for winner in winners)
    assert last_unit_sold_at < sends(calls, "out_of_stock")[0].began


def test_refusals_repeats_dry_runs_and_reads_write_nothing_to_the_log(server):
    trace = Trace(server)
    shop = server.shop
    shop.receive({"MUG": 1, "CUP": 1})
    last_write = order("mark-last", {"MUG": 1})
    shop.given(setting("sales", "flash", skus=["CUP"], quantity=0), last_write)

    assert statuses(shop.race(order(f"o{buyer}", {"MUG": 1}) for buyer in range(50))) == {409: 50}
    shop.send(order("o", lines({"CUP": 1}, sale="flash"))).refused("sale_sold_out")
    shop.send(last_write).expect(200)
    shop.send(order("o", {"CUP": 1}), dry_run="true").expect(201)
    shop.get("/v1/availability", sku=["MUG", "mark-end"]).expect(200)
    calls = trace.finish()

    quiet = range(synced_at(calls, "mark-last") + 1, sends(calls, "mark-end")[0].began)
    assert len([call for call in sends(calls, "out_of_stock") if call.began in quiet]) == 50
    assert [call for call in calls if call.is_on_store_log and call.began in quiet] == []


def test_a_failed_sync_is_never_acknowledged_and_stops_the_server(server):
    # strace counts each thread's calls, and starting takes far fewer than this.
    Trace(server, "error=EIO:when=60+")
    server.shop.receive({"MUG": 100})
    acknowledged = []
    with pytest.raises(CONNECTION_LOST):
        for number in range(100):
            acknowledged.append(server.shop.given(order(f"o{number}", {"MUG": 1}))["id"])

    assert server.wait() == 1
    assert "Input/output error" in server.log()[-1]["error"]
    assert 0 < len(acknowledged) < 60
    server.start()
    assert ids(server.shop.list("/v1/orders"))[:len(acknowledged)] == acknowledged
