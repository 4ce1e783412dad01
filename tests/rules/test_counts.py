from rules.actions import (adjust, clock, confirm, count, freeze, give_back, item, line, order,
                           paid_order, restart, ship, transfer, warehouse)
from rules.checks import in_warehouses, listed, reply, stock
from support.harness import at

TEN_ON_HAND = ("10 on hand", adjust({"A": 10}), 201)
NET = "net_of_committed"


def result(name, variance):
    return reply(lines=[{"result": name, "variance": variance}])


def on_hand(quantity):
    return stock("A", on_hand=quantity)


def test_a_count_adds_the_changes_that_occurred_after_it(story):
    story(
        TEN_ON_HAND,
        ("later", clock(100), None),
        ("2 came at 50", adjust({"A": 2}, occurred_at=at(50)), 201),
        ("a restart forgets nothing", restart, None),
        ("10 just before", count({"A": 10}, as_of=at(49.999)), 201, result("applied", 0)),
        ("10 at that moment", count({"A": 10}, as_of=at(50)), 201, result("applied", -2)),
        ("older than that", count({"A": 1}, as_of=at(49.999)), 201, result("stale", 0)),
        ("as old", count({"A": 7}, as_of=at(50)), 201, result("applied", -3)),
        ("counts are not changes", count({"A": 7}, as_of=at(60)), 201, on_hand(7)),
    )


def test_a_late_change_that_the_count_saw_is_recorded_and_moves_nothing(story):
    story(
        TEN_ON_HAND,
        ("3 are paid", paid_order("a", {"A": 3}), 201),
        ("later", clock(100), None),
        ("7 at 60", count({"A": 7}, as_of=at(60)), 201),
        ("they left before", ship("a", occurred_at=at(59)), 200, stock("A", on_hand=7, committed=0),
         listed("movements?kind=ship", {"already_counted": -3, "occurred_at": at(59)})),
        ("came at the count", adjust({"A": 1}, occurred_at=at(60)), 201, on_hand(7)),
        ("came just after", adjust({"A": 1}, occurred_at=at(60.001)), 201, on_hand(8)),
        ("a return before", give_back("a", {"A": 1}, occurred_at=at(60)), 201, on_hand(8)),
        ("a count does not see damaged goods",
         adjust({"A": 1}, condition="damaged", occurred_at=at(1)), 201, stock("A", damaged=1)),
    )


def test_within_one_millisecond_the_order_of_acceptance_decides(story):
    story(
        TEN_ON_HAND,
        ("the count saw them", count({"A": 4}), 201, on_hand(4)),
        ("but not these", adjust({"A": 1}), 201, on_hand(5)),
        ("unless they are dated", adjust({"A": 1}, occurred_at=at(0)), 201, on_hand(5)),
        ("the next count wins", count({"A": 2}), 201, on_hand(2)),
    )


def test_a_time_may_be_a_minute_ahead_and_no_more(story):
    story(
        TEN_ON_HAND,
        ("a change too far", adjust({"A": 1}, occurred_at=at(60.001)), "invalid_request"),
        ("a change", adjust({"A": 1}, occurred_at=at(60)), 201),
        ("a count too far", count({"A": 1}, as_of=at(60.001)), "invalid_request"),
        ("a count of now keeps that change", count({"A": 5}), 201, on_hand(6)),
        ("a count ahead", count({"A": 5}, as_of=at(60)), 201, on_hand(5)),
    )


def test_a_net_count_adds_what_was_committed_at_its_time(story):
    story(
        TEN_ON_HAND,
        ("3 paid at 0", paid_order("a", {"A": 3}), 201),
        ("2 held", order("b", {"A": 2}), 201),
        ("later", clock(50), None),
        ("those are paid at 50", confirm("b"), 200),
        ("the ERP had 7 before", count({"A": 7}, as_of=at(49.999), basis=NET), 201, on_hand(10)),
        ("and 5 after", count({"A": 5}, as_of=at(50), basis=NET), 201, on_hand(10)),
        ("they leave whatever the date", ship("a", occurred_at=at(10)), 200, on_hand(7)),
        ("the same count again", count({"A": 5}, as_of=at(50), basis=NET), 201, on_hand(7)),
    )


def test_a_count_is_refused_whole_and_never_touches_holds(story):
    story(
        TEN_ON_HAND,
        ("2 held", order("a", {"A": 2}), 201),
        ("read too long ago", count([line("B", 1), line("A", 12, expected_on_hand=9)]),
         "stale_count", listed("stock", {"sku": "A", "on_hand": 10})),
        ("one level twice", count([line("A", 1), line("A", 2, warehouse="main")]),
         "invalid_request"),
        ("as expected", count([line("A", 0, expected_on_hand=10)]), 201,
         stock("A", on_hand=0, reserved=2, available=-2)),
        ("postage", item("P", tracked=False), 200),
        ("is skipped", count({"P": 5}), 201, result("untracked", 0)),
    )


def test_each_warehouse_has_its_own_last_count(story):
    story(
        TEN_ON_HAND,
        ("a second warehouse", warehouse("east"), 200),
        ("later", clock(50), None),
        ("4 move at 50", transfer({"A": 4}, "main", "east"), 201),
        ("main now", count([line("A", 5, warehouse="main")]), 201),
        ("both before the move",
         count([line("A", 10, warehouse="main"), line("A", 1, warehouse="east")], as_of=at(40)),
         201, reply(lines=[{"result": "stale"}, {"result": "applied"}]),
         in_warehouses("A", "on_hand", main=5, east=5)),
    )


def test_goods_that_waited_for_a_thaw_are_dated_after_the_stock_take(story):
    story(
        TEN_ON_HAND,
        ("a freeze", freeze("f", 60), 201),
        ("2 wait at the door", adjust({"A": 2}, occurred_at=at(0)), 202),
        ("later", clock(30), None),
        ("9 on the shelves", count({"A": 9}), 201, on_hand(9)),
        ("the thaw", clock(60), None, on_hand(11)),
    )


def test_a_count_from_a_fast_clock_does_not_let_its_units_sell_again(story):
    story(
        ("the ERP is half a minute ahead", count({"A": 5}, as_of=at(30)), 201),
        ("all are paid for", paid_order("a", {"A": 5}), 201),
        ("and leave", ship("a"), 200, on_hand(0)),
        ("so there are no more", paid_order("b", {"A": 5}), "out_of_stock"),
        ("two come back", give_back("a", {"A": 2}), 201, on_hand(2)),
    )


def test_a_count_between_a_return_and_the_report_of_its_shipment_loses_nothing(story):
    story(
        ("10 of each", adjust({"A": 10, "B": 10}), 201),
        ("one of each is paid for", paid_order("a", {"A": 1, "B": 1}), 201),
        ("only B is reported", ship("a", {"B": 1}), 200),
        ("both come back", give_back("a", {"A": 1, "B": 1}), 202),
        ("the count sees them", count({"A": 10, "B": 10}), 201),
        ("A is reported, with no time", ship("a"), 200, on_hand(10), stock("B", on_hand=10)),
    )
