from rules.actions import (adjust, batch, clock, count, freeze, give_back, line, paid_order, post,
                           restart, ship, transfer, warehouse)
from rules.checks import listed, raised, stock
from support.harness import at

GOODS = ("10 on hand", adjust({"A": 10}), 201)


def test_a_freeze_stops_goods_moving_in_its_warehouse_but_not_orders_or_counts(story):
    story(
        GOODS,
        ("a second warehouse", warehouse("east"), 200),
        ("goods in it", adjust({"B": 1}, "east"), 201),
        ("undeclared", freeze("f", 60, "north"), "unknown_warehouse"),
        ("main freezes", freeze("f", 60), 201, raised("freeze", "started f")),
        ("an order", paid_order("a", {"A": 1}), 201),
        ("a count", count([line("A", 9, warehouse="main")]), 201),
        ("a shipment", ship("a"), "inventory_locked"),
        ("a transfer out", transfer({"A": 1}, "main", "east"), "inventory_locked"),
        ("a transfer in", transfer({"B": 1}, "east", "main"), "inventory_locked"),
        ("east goes on", adjust({"B": 1}, "east"), 201),
        ("just before the thaw", clock(59.999), None, raised("freeze")),
        ("still locked", ship("a"), "inventory_locked"),
        ("the thaw", clock(60), None, raised("freeze", "ended f")),
        ("it ships", ship("a"), 200, stock("A", on_hand=8)),
    )


def test_what_waited_applies_with_goods_out_last_when_the_last_freeze_ends(story):
    story(
        GOODS,
        ("one freeze", freeze("f", 60), 201),
        ("another", freeze("g", 600), 201),
        ("a loss that needs what follows", adjust({"A": -11}, id="x"), 202),
        ("a purchase", adjust({"A": 5}, id="y"), 202),
        ("a return", give_back(None, {"A": 1}, id="r"), 202),
        ("a loss too many", adjust({"A": -6}, id="z"), 202, stock("A", on_hand=10)),
        ("they survive a restart", restart, None),
        ("the first ends", clock(60), None, raised("adjustment")),
        ("the other ends early", post("freezes/g/end"), 200, stock("A", on_hand=5),
         raised("adjustment", "applied y", "applied x", "failed z"),
         listed("compensations",
                {"kind": "adjustment", "state": "done"}, {"kind": "purchase", "state": "done"},
                {"kind": "return", "state": "done"}, {"kind": "adjustment", "state": "failed"})),
        ("ending it again", post("freezes/g/end"), 200, raised("freeze")),
        ("its own deadline", clock(600), None, raised("freeze"), stock("A", on_hand=5)),
    )


def test_only_what_came_during_a_freeze_is_dated_at_the_thaw(story):
    story(
        GOODS,
        ("before it, and waits for a SKU", give_back(None, {"A": 1, "C": 1}, id="early"), 202),
        ("later", clock(10), None),
        ("main freezes", freeze("f", 20), 201),
        ("set aside, whatever its date", give_back(None, {"A": 2}, id="during", occurred_at=at(5)),
         202),
        ("the stock-take sees the early one", count({"A": 11, "C": 1}), 201),
        ("the thaw", clock(30), None, stock("A", on_hand=13), stock("C", on_hand=1),
         listed("movements?reference=during", {"occurred_at": at(30)}),
         listed("movements?reference=early&sku=A", {"occurred_at": at(0), "already_counted": 1})),
    )


def test_a_return_that_also_waits_for_its_shipment_is_dated_at_the_thaw(story):
    story(
        GOODS,
        ("one is paid for, and leaves unreported", paid_order("a", {"A": 1}), 201),
        ("later", clock(10), None),
        ("a stock-take", freeze("f", 60), 201),
        ("it comes back, and is set aside", give_back("a", {"A": 1}), 202),
        ("so the count has 9", count({"A": 9}), 201),
        ("the thaw", clock(70), None),
        ("its shipment", ship("a", occurred_at=at(1)), 200, stock("A", on_hand=10, committed=0)),
    )


def test_a_count_just_after_the_thaw_has_seen_what_is_still_to_drain(story):
    story(
        GOODS,
        ("a stock-take", freeze("f", 60), 201),
        ("more returns than a batch tries", batch(give_back(None, {"A": 1}) for _ in range(1_500)),
         200),
        ("the thaw, and a count of them all",
         batch([post("freezes/f/end"), count({"A": 1_510})]), 200),
        ("the rest drain", clock(1), None, stock("A", on_hand=1_510),
         listed("compensations?state=pending")),
    )
