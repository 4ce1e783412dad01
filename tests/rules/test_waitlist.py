from rules.actions import (adjust, amend, cancel, cancel_lines, clock, confirm, count, extend,
                           extend_all, give_back, item, kit, line, order, paid_order, restart, sale,
                           ship, transfer, waiting_order, warehouse)
from rules.checks import available, raised, reply, shows, states, stock
from support.harness import at

SOLD_OUT = ("A is known, and there is none", count({"A": 0}), 201)


def test_the_oldest_order_that_can_be_covered_whole_goes_first(story):
    story(
        SOLD_OUT,
        ("wants 3", waiting_order("big", {"A": 3}), 202, stock("A", reserved=0)),
        ("wants 1", waiting_order("z", {"A": 1}), 202),
        ("wants 1 too", waiting_order("a", {"A": 1}), 202),
        ("wants 2", waiting_order("pair", {"A": 2}), 202),
        ("the line survives a restart", restart, None),
        ("1 arrives", adjust({"A": 1}), 201, raised("order", "reserved z")),
        ("4 arrive", adjust({"A": 4}), 201, raised("order", "reserved big", "reserved a")),
        ("1 is too few", adjust({"A": 1}), 201, states(pair="waiting"), available(A=1)),
        ("so a newcomer may have it", order("new", {"A": 1}), 201),
        ("3 are freed", cancel("big"), 200, states(pair="reserved"), available(A=1)),
    )


def test_every_source_of_units_serves_the_waitlist(story):
    def served(order_id):
        return raised("order", f"reserved {order_id}")

    story(
        ("goods in", adjust({"A": 5}), 201),
        ("one is safety stock", item("A", safety_stock=1), 200),
        ("3 paid", paid_order("paid", {"A": 3}), 201),
        ("1 held", order("held", {"A": 1}, hold_seconds=5), 201),
        ("1 ships", ship("paid", {"A": 1}), 200),
        *((f"{name} waits", waiting_order(name, {"A": 1}), 202) for name in "abcdefghi"),
        ("expiry", clock(5), None, raised("order", "expired held", "reserved a")),
        ("a line cancel", cancel_lines("paid", {"A": 1}), 200, states(b="reserved", c="waiting")),
        ("an amendment", amend("paid", 3, {"A": 1}), 200, states(c="reserved", d="waiting")),
        ("a return", give_back("paid", {"A": 1}), 201, served("d")),
        ("a count", count({"A": 6}), 201, served("e")),
        ("less safety stock", item("A", safety_stock=0), 200, served("f")),
        ("a backorder limit", item("A", backorder_limit=1), 200, served("g")),
        ("a lorry", warehouse("lorry", sellable=False), 200),
        ("goods on it serve nobody", adjust({"A": 1}, "lorry"), 201, raised("order")),
        ("a transfer", transfer({"A": 1}, "lorry", "main"), 201, served("h")),
        ("no longer tracked, but i keeps its tracking", item("A", tracked=False), 200,
         states(i="waiting")),
    )


def test_a_warehouse_that_opens_serves_the_waitlist_before_any_newcomer(story):
    story(
        ("a closed warehouse", warehouse("new", sellable=False), 200),
        ("goods in", adjust({"A": 1}), 201),
        ("one waits", waiting_order("a", {"A": 1}), 202),
        ("it opens", warehouse("new", sellable=True), 200, states(a="reserved")),
        ("a newcomer", order("b", {"A": 1}), "out_of_stock"),
    )


def test_an_order_waits_for_all_of_its_goods(story):
    story(
        ("none of either", count({"A": 0, "B": 0}), 201),
        ("a kit", kit("KIT", A=1, B=2), 200),
        ("it waits", waiting_order("a", {"KIT": 1}), 202),
        ("A arrives", adjust({"A": 1}), 201, states(a="waiting"), available(A=1)),
        ("A is sold", order("b", {"A": 1}), 201),
        ("B arrives", adjust({"B": 2}), 201, states(a="waiting")),
        ("the kit is paused", item("KIT", paused=True), 200),
        ("A is freed", cancel("b"), 200, states(a="waiting")),
        ("the pause ends", item("KIT", paused=False), 200, states(a="reserved")),
    )


def test_the_wait_ends_on_time_and_the_hold_starts_when_served(story):
    story(
        SOLD_OUT,
        ("a waits 10 s", waiting_order("a", {"A": 1}, 10, hold_seconds=60), 202),
        ("b waits 10 s", waiting_order("b", {"A": 1}, 10), 202, reply(expires_at=at(10))),
        ("just before", clock(9.999), None, states(a="waiting", b="waiting")),
        ("1 arrives", adjust({"A": 1}), 201, shows("orders/a", expires_at=at(69.999))),
        ("time is up", clock(10), None, raised("order", "expired b")),
        ("too late for b", adjust({"A": 1}), 201, states(b="expired"), available(A=1)),
    )


def test_a_wait_that_ran_out_while_the_server_was_down_is_not_served(story):
    story(
        ("goods in", adjust({"A": 1}), 201),
        ("held for 5 s", order("a", {"A": 1}, hold_seconds=5), 201),
        ("waits 10 s", waiting_order("b", {"A": 1}, 10), 202),
        ("waits 60 s", waiting_order("c", {"A": 1}, 60), 202),
        ("time passes", clock(20, run_timers=False), None),
        ("it starts", restart, None, states(a="expired", b="expired", c="reserved")),
    )


def test_extending_all_holds_leaves_out_orders_that_hold_nothing(story):
    story(
        SOLD_OUT,
        ("one waits", waiting_order("a", {"A": 1}, 10, hold_seconds=60), 202),
        ("all holds are extended", extend_all(500), 200, shows("orders/a", expires_at=at(10))),
        ("served for its own time", adjust({"A": 1}), 201, shows("orders/a", expires_at=at(60))),
    )


def test_a_waiting_order_can_only_be_cancelled_whole(story):
    story(
        SOLD_OUT,
        ("not with confirm", waiting_order("a", {"A": 2}, confirm=True), "invalid_request"),
        ("not for an unknown SKU", waiting_order("a", {"B": 2}), "unknown_sku"),
        ("it waits", waiting_order("a", {"A": 2}), 202),
        ("a repeat", waiting_order("a", {"A": 2}), 200, reply(state="waiting")),
        ("confirm", confirm("a"), "wrong_state"),
        ("extend", extend("a", 700), "wrong_state"),
        ("amend", amend("a", 1, {"A": 1}), "wrong_state"),
        ("ship", ship("a"), "wrong_state"),
        ("cancel a line", cancel_lines("a", {"A": 1}), "wrong_state"),
        ("cancel", cancel("a"), 200, reply(state="cancelled")),
        ("goods pass it by", adjust({"A": 2}), 201, available(A=2)),
    )


def test_waiting_counts_towards_the_limit_but_not_the_quota(story):
    def buys(order_id, customer):
        return waiting_order(order_id, {"A": 1}, sale="s", customer=customer)

    story(
        ("goods in", adjust({"A": 9}), 201),
        ("a sale of 1", sale("s", skus=["A"], quantity=1, limit_per_customer=1, ends_at=at(5)),
         200),
        ("ann gets it", buys("a", "ann"), 201),
        ("bob waits", buys("b", "bob"), 202, shows("sales/s", taken=1)),
        ("but not twice", buys("b2", "bob"), "limit_exceeded"),
        ("cy waits", buys("c", "cy"), 202),
        ("the sale ends", clock(5), None),
        ("bob is served all the same", cancel("a"), 200, states(b="reserved", c="waiting")),
        ("the quota rises", sale("s", quantity=2), 200, states(c="reserved")),
    )


def test_an_order_that_names_a_warehouse_waits_for_that_one(story):
    story(
        ("5 in main", adjust({"A": 5}), 201),
        ("a second warehouse", warehouse("east"), 200),
        ("it wants east", waiting_order("a", [line("A", 2, warehouse="east")]), 202),
        ("more in main", adjust({"A": 5}, "main"), 201, states(a="waiting")),
        ("too few in east", adjust({"A": 1}, "east"), 201, states(a="waiting")),
        ("a backorder makes up the rest", item("A", backorder_limit=1), 200, states(a="reserved")),
        ("another wants east", waiting_order("b", [line("A", 1, warehouse="east")]), 202),
        ("the first leaves", cancel("a"), 200, states(b="reserved")),
    )
