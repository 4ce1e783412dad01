"""The event feed: what it says, its cursors, and long polls."""

import time
from contextlib import ExitStack

from support.clock import from_now, wait_until
from support.raw_http import RawConnection
from support.shop import (action, adjustment, count, freeze, goods_back, ids, order, setting,
                          transfer)


def cursor_now(shop):
    page = shop.get("/v1/events", cursor="now").expect(200)
    assert page["items"] == []
    return page["next_cursor"]


def test_each_write_raises_the_events_that_are_documented(shop):
    tomorrow = from_now(days=1)
    for write, expected in [
        (setting("warehouses", "main"), {"warehouse.changed main"}),
        (adjustment("a", {"MUG": 5}), {"adjustment.applied a"}),
        (setting("items", "MUG", low_stock_threshold=2), {"item.changed MUG"}),
        (setting("sales", "s", skus=["MUG"]), {"sale.changed s"}),
        (order("o", {"MUG": 3}), {"order.reserved o", "stock.low MUG"}),
        (action("o", "amend", {"MUG": 5}, id="a", expected_version=1),
         {"order.amended o", "stock.sold_out MUG"}),
        (order("w", {"MUG": 9}, wait_seconds=600), {"order.waiting w"}),
        (action("w", "cancel"), {"order.cancelled w"}),
        (action("o", "extend", expires_at=tomorrow), {"order.extended o"}),
        (("/v1/holds/extend", {"expires_at": tomorrow}), {"holds.extended holds"}),
        (action("o", "cancel", {"MUG": 1}, id="c"),
         {"order.lines_cancelled o", "stock.back_in_stock MUG"}),
        (action("o", "confirm"), {"order.confirmed o"}),
        (action("o", "ship", {"MUG": 1}, id="s1"), {"order.partly_shipped o"}),
        (goods_back("r", {"MUG": 4}, order="o"), {"return.pending r"}),
        (action("o", "ship", id="s2"), {"order.shipped o", "return.restocked r"}),
        (order("paid", {"MUG": 1}, confirm=True), {"order.confirmed paid"}),
        (freeze("f"), {"freeze.started f"}),
        (adjustment("loss", {"MUG": -50}), {"adjustment.pending loss"}),
        (("/v1/freezes/f/end", {}), {"freeze.ended f", "adjustment.failed loss"}),
        (count("c", {"MUG": 6}), {"count.applied c"}),
        (setting("warehouses", "west"), {"warehouse.changed west"}),
        (transfer("t", {"MUG": 1}, "main", "west"), {"transfer.applied t"}),
    ]:
        cursor = cursor_now(shop)
        shop.given(write)
        raised = [f"{event['type'].removeprefix('holdfast.')} {event['subject']}"
                  for event in shop.events(cursor=cursor)
                  if not event["type"].startswith("holdfast.alert.")]
        assert sorted(raised) == sorted(expected), write


def test_an_event_is_a_cloud_event_that_holds_the_order_as_it_was_then(shop):
    shop.receive({"MUG": 5})
    replies = [shop.given(write) for write in (
        order("o", {"MUG": 1}, metadata={"basket": 7}), action("o", "confirm", payment="p"),
        action("o", "ship", id="s"))]
    events = shop.events("order.")

    assert [event["data"] for event in events] == replies
    assert events[0]["time"] == replies[0]["created_at"]
    assert all(event["specversion"] == "1.0" and event["source"] for event in events)


def test_the_feed_resumes_after_any_event_even_across_a_crash(server, shop):
    shop.receive({"MUG": 1_000})
    shop.given_many(order(number, {"MUG": 1}) for number in range(300))
    events = shop.events()
    assert len(set(ids(events))) == len(events) == 301
    server.kill()
    server.start()

    assert shop.events(limit=7) == events
    for seen, event in enumerate(events, start=1):
        page = shop.get("/v1/events", cursor=event["id"], limit=2).expect(200)
        assert page["items"] == events[seen:seen + 2]


def test_a_cursor_taken_from_an_empty_feed_misses_nothing(shop):
    cursor = cursor_now(shop)
    shop.receive({"MUG": 1})

    assert len(shop.events(cursor=cursor)) == 1


def test_a_cursor_from_another_shop_is_lost(module_server, shop):
    for each in (module_server.shop, shop):
        each.receive({"MUG": 1})

    reply = shop.get("/v1/events", cursor=cursor_now(module_server.shop), wait=300)
    reply.refused("cursor_lost", 410)


def test_a_long_poll_with_no_news_waits_and_then_keeps_its_place(shop):
    shop.receive({"MUG": 1})
    cursor, began = cursor_now(shop), time.monotonic()
    page = shop.get("/v1/events", cursor=cursor, wait=1).expect(200)

    assert time.monotonic() - began >= 1
    assert (page["items"], page["next_cursor"]) == ([], cursor)


def test_one_event_wakes_every_long_poll_however_long_they_have_waited(deployment):
    server = deployment.start(transfer_timeout=1, idle_timeout=1)
    server.shop.receive({"MUG": 2})
    server.shop.given(order("o", {"MUG": 1}, hold_seconds=2))
    target = f"/v1/events?cursor={cursor_now(server.shop)}&wait=300"
    server.shop.close()
    with ExitStack() as stack:
        polls = [stack.enter_context(RawConnection(server)) for _ in range(20)]
        for poll in polls:
            poll.send(poll.head("GET", target))

        for poll in polls:
            assert poll.read_reply().expect(200)["items"][0]["type"] == "holdfast.order.expired"


def test_long_polls_whose_clients_have_gone_do_not_keep_others_out(deployment):
    server = deployment.start(max_connections=5)
    server.shop.close()
    for _ in range(5):
        with RawConnection(server) as poll:
            poll.send(poll.head("GET", "/v1/events?wait=300"))

    try:
        wait_until(lambda: server.shop.get("/v1/stock").status == 200, "room", seconds=5)
    finally:
        server.restart()
