"""Orders and returns that are loaded from an older system."""

import pytest

from rules.actions import (adjust, amend, cancel, cancel_lines, clock, confirm, count, dry_run,
                           freeze, give_back, item, kit, line, operate, order, post, restart, ship,
                           warehouse, write)
from rules.checks import (compensation, in_warehouses, listed, raised, reply, returns_report, shows,
                          states, stock, stock_report)
from support.harness import Request, at

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)
UNTOUCHED = listed("movements", {"kind": "adjustment"}, {"kind": "adjustment"})
LAST_YEAR = at(-365 * 86_400)


def load_order(order_id, state, lines, **fields):
    return write("legacy/orders", lines, id=order_id, state=state, **fields)


def load_return(return_id, order_id, lines, state="restocked", **fields):
    return write("legacy/returns", lines, id=return_id, order=order_id, state=state, **fields)


def compensate(return_id, sku, qty):
    return Request("/api/inventory/compensate",
                   {"return_id": return_id, "items": [{"sku_id": sku, "qty": qty}]})


def events(*names):
    """All of the row's events, each as "type subject"."""
    return lambda scene: (list(names), [
        f"{event['type'].removeprefix('holdfast.')} {event['subject']}" for event in scene.events])


def test_past_orders_keep_their_ids_and_move_no_stock(story):
    story(
        GOODS,
        ("shipped, and more than there is now",
         load_order("007", "shipped", {"A": 50}, customer="ann", payment="p", metadata={"n": 1}),
         201, events("order.loaded 007"),
         reply(id="007", state="shipped", loaded=True, customer="ann", payment="p",
               metadata={"n": 1}, lines=[{"quantity": 50, "shipped": 50}])),
        ("cancelled", load_order("b", "cancelled", {"A": 2}), 201, events("order.loaded b"),
         reply(lines=[{"shipped": 0, "cancelled": 2}])),
        ("expired", load_order("c", "expired", {"B": 3}, expires_at=LAST_YEAR), 201,
         events("order.loaded c"), reply(expires_at=LAST_YEAR)),
        ("a restart", restart, None, events(), UNTOUCHED,
         stock("A", on_hand=10, available=10), listed("stock/A/holds"),
         listed("orders?customer=ann", {"id": "007"}), listed("orders?state=expired", {"id": "c"})),
    )


def test_a_redelivered_order_or_payment_is_a_repeat(story):
    story(
        GOODS,
        ("loaded", load_order("a", "shipped", {"A": 2}, payment="p"), 201),
        ("loaded again", load_order("a", "reserved", {"A": 2}), 200, reply(state="shipped")),
        ("placed again", order("a", {"A": 2}), 200, reply(state="shipped"), events()),
        ("in other words", order("a", [line("A", 1), line("A", 1, warehouse="main")],
                                 hold_seconds=5), 200, events()),
        ("other goods are another order", order("a", {"A": 3}), "id_reused"),
        ("in a load too", load_order("a", "shipped", {"B": 2}), "id_reused"),
        ("paid again", confirm("a", "p"), 200, events()),
        ("with no name", confirm("a"), 200, events()),
        ("shipped again", ship("a"), "exceeds_order"),
        ("one with no payment's id", load_order("b", "shipped", {"A": 1}), 201),
        ("takes the first that comes", confirm("b", "q"), 200, events()),
        ("paid, then cancelled", load_order("c", "cancelled", {"A": 1}, payment="r"), 201),
        ("is not refunded again", confirm("c", "r"), 200, reply(state="cancelled"), events()),
        ("nor cancelled", cancel("c"), 200, events(), listed("refunds"), UNTOUCHED),
        ("a second payment is still one", confirm("a", "other"), "refund_due"),
    )


def test_loading_leaves_alone_what_came_the_usual_way(story):
    story(
        GOODS,
        ("an order", order("a", {"A": 2}), 201),
        ("loaded", load_order("a", "reserved", {"A": 2}), 200, reply(loaded=None), events()),
        ("a return", give_back(None, {"B": 1}, id="r"), 201),
        ("loaded", load_return("r", None, {"B": 1}, "pending"), 200, events(),
         stock("A", reserved=2), stock("B", on_hand=11), listed("compensations")),
        ("their ids are still guarded", order("a", {"A": 3}), "id_reused"),
    )


def test_an_order_is_loaded_again_only_if_holdfast_is_not_behind(story):
    story(
        GOODS,
        ("unpaid", load_order("a", "reserved", {"A": 2}), 201,
         listed("movements?reference=a", {"kind": "reserve", "reason": "loaded"})),
        *((f"{state} since", load_order("a", state, {"A": 2}), "wrong_state")
          for state in ("confirmed", "shipped", "cancelled")),
        ("paid here", confirm("a"), 200),
        ("as it was", load_order("a", "reserved", {"A": 2}), 200, reply(state="confirmed")),
        ("shipped since", load_order("a", "shipped", {"A": 2}), "wrong_state"),
        ("amended here", amend("a", 2, {"A": 3}), 200),
        ("with its first goods", load_order("a", "confirmed", {"A": 2}), 200),
        ("placed again with them", order("a", {"A": 2}), 200, stock("A", committed=3)),
        ("a cancel that came first", cancel("b"), 200),
        ("stands", load_order("b", "reserved", {"B": 1}), 200, reply(state="cancelled"),
         stock("B", reserved=0)),
    )


def test_a_redelivered_shipment_or_line_cancel_is_a_repeat_if_its_id_was_loaded(story):
    story(
        GOODS,
        ("2 of 5 shipped", load_order("a", "confirmed", [line("A", 5, shipped=2)],
                                      shipments=["s1", "s2"], cancels=["c1"]), 201),
        ("a restart", restart, None),
        ("a shipment again", ship("a", {"A": 1}, id="s2"), 200, events()),
        ("the cancel again", cancel_lines("a", {"A": 1}, id="c1"), 200, events(),
         stock("A", on_hand=10, committed=3)),
        ("a new shipment", ship("a", {"A": 1}, id="c1"), 200, stock("A", on_hand=9, committed=2)),
        ("all shipped", load_order("b", "shipped", {"B": 1}, shipments=["s1"]), 201),
        ("its shipment again", ship("b", id="s1"), 200, events(), stock("B", on_hand=10)),
    )


def test_a_past_return_moves_nothing_however_it_comes_again(story):
    story(
        GOODS,
        ("an order", load_order("a", "shipped", {"A": 2}), 201),
        ("its return", load_return("r", "a", {"A": 1}, occurred_at=LAST_YEAR), 201,
         events("return.loaded r"),
         reply(state="restocked", loaded=True, restocked=[], restocked_at=LAST_YEAR)),
        ("one with no order, of a SKU long gone", load_return("s", None, {"OLD": 1}), 201,
         events("return.loaded s")),
        ("a restart", restart, None),
        ("loaded again", load_return("r", "a", {"A": 1}, "pending"), 200, events()),
        ("sent again", give_back("a", {"A": 1}, id="r"), 200, reply(state="restocked"), events()),
        ("by the back office", compensate("r", "A", 1), 200, events(),
         reply(code=200, data={"compensated": True, "retry_count": 0})),
        ("other goods are another return", give_back("a", {"A": 2}, id="r"), "id_reused"),
        ("in a load too", load_return("r", "a", {"B": 1}), "id_reused"),
        ("and from the back office", compensate("r", "A", 2), 422),
        ("the one with no order", compensate("s", "OLD", 1), 200, reply(code=200), events(),
         UNTOUCHED, shows("orders/a", lines=[{"returned": 1}]), listed("compensations")),
    )


def test_an_old_order_can_be_returned_as_far_as_past_returns_left_it(story):
    story(
        GOODS,
        ("before its order", load_return("r", "a", {"A": 2}), "not_found"),
        ("3 shipped", load_order("a", "shipped", {"A": 3}), 201),
        ("4 came back", load_return("r", "a", {"A": 4}), "exceeds_order"),
        ("another SKU did", load_return("r", "a", {"B": 1}), "exceeds_order"),
        ("2 did", load_return("r", "a", {"A": 2}), 201),
        ("2 more", give_back("a", {"A": 2}), "exceeds_order"),
        ("the last", give_back("a", {"A": 1}, id="s"), 201, stock("A", on_hand=11),
         returns_report(("s", "A", 1, 1, 0)),
         stock_report(("A", "main", 0, 11, 0, 11), ("B", "main", 0, 10, 0, 10))),
        ("and no more", give_back("a", {"A": 1}), "exceeds_order"),
        ("a cancelled order", load_order("b", "cancelled", {"A": 1}, payment="p"), 201),
        ("has nothing to return", give_back("b", {"A": 1}), "exceeds_order"),
    )


def test_old_goods_go_back_to_where_they_left_even_if_they_are_no_longer_sold(story):
    story(
        GOODS,
        ("a second warehouse", warehouse("east"), 200),
        ("from which?", load_order("a", "shipped", {"OLD": 1.5}), "warehouse_required"),
        ("an unknown one", load_order("a", "shipped", [line("OLD", 1.5, warehouse="west")]),
         "unknown_warehouse", listed("items", {"sku": "A"}, {"sku": "B"})),
        ("east", load_order("a", "shipped", [line("OLD", 1.5, warehouse="east")]), 201,
         stock("OLD", on_hand=0, warehouses=[])),
        ("a finer one", load_order("b", "cancelled", {"OLD": 0.125}), 201,
         shows("items/OLD", decimals=3)),
        ("some comes back", give_back("a", {"OLD": 0.5}), 201,
         in_warehouses("OLD", "on_hand", east=0.5)),
    )


def test_a_past_order_may_have_kits_and_untracked_items(story):
    story(
        GOODS,
        ("a kit", kit("KIT", A=2, B=1), 200),
        ("postage", item("POST", tracked=False), 200),
        ("paused since", item("A", paused=True), 200),
        ("2 shipped", load_order("a", "shipped", {"KIT": 2, "POST": 1}), 201),
        ("one came back", load_return("r", "a", {"KIT": 1, "POST": 1}), 201, UNTOUCHED),
        ("the other", give_back("a", {"KIT": 1}), 201, stock("A", on_hand=12),
         stock("B", on_hand=11)),
        ("a third", give_back("a", {"KIT": 1}), "exceeds_order"),
    )


def test_an_unpaid_order_is_held_until_its_own_deadline(story):
    story(
        GOODS,
        ("for a minute", load_order("a", "reserved", {"A": 1}, expires_at=at(60)), 201,
         events("order.loaded a"), reply(expires_at=at(60))),
        ("by default", load_order("b", "reserved", {"A": 2}), 201, reply(expires_at=at(900))),
        ("overdue", load_order("c", "reserved", {"A": 3}, expires_at=LAST_YEAR), 201),
        ("too long", load_order("d", "reserved", {"A": 4}, expires_at=at(10**8)), 201,
         reply(expires_at=at(30 * 86_400)), stock("A", on_hand=10, reserved=10)),
        ("placed again", order("b", {"A": 2}), 200, stock("A", reserved=10)),
        ("a restart", restart, None),
        ("a second", clock(1), None, raised("order", "expired c")),
        ("a minute", clock(60), None, raised("order", "expired a")),
        ("paid", confirm("b", "p"), 200, raised("order", "confirmed b"),
         stock("A", reserved=4, committed=2)),
        ("one that expired over there", load_order("e", "expired", {"B": 4}), 201),
        ("is paid late", confirm("e", "q"), 200, stock("B", committed=4), states(e="confirmed")),
    )


def test_a_paid_order_holds_what_has_not_shipped(story):
    story(
        GOODS,
        ("2 of 5 shipped, and all of B",
         load_order("a", "confirmed", [line("A", 5, shipped=2), line("B", 30, shipped=30)]), 201,
         events("order.loaded a"), stock("A", on_hand=10, committed=3),
         stock("B", on_hand=10, committed=0)),
        ("3 cannot have come back", load_return("r", "a", {"A": 3}), "exceeds_order"),
        ("1 did", load_return("r", "a", {"A": 1}), 201, stock("A", on_hand=10)),
        ("not below what shipped", amend("a", 1, {"A": 1}), "exceeds_order"),
        ("1 more ships", ship("a", {"A": 1}), 200, stock("A", on_hand=9, committed=2)),
        ("the rest never will", cancel("a"), 200, reply(state="shipped"), stock("A", committed=0)),
        ("3 come back", give_back("a", {"A": 3}), "exceeds_order"),
        ("2 do", give_back("a", {"A": 2}), 201, stock("A", on_hand=11)),
        ("one with nothing left", load_order("b", "confirmed", [line("A", 1, shipped=1)]), 201,
         reply(state="shipped"), events("order.loaded b")),
    )


def test_cancelled_units_are_neither_held_nor_returned(story):
    story(
        GOODS,
        ("unpaid", load_order("a", "reserved", [line("A", 3, cancelled=2)]), 201,
         stock("A", reserved=1)),
        ("paid", load_order("b", "confirmed", [line("A", 5, shipped=1, cancelled=2)]), 201,
         stock("A", committed=2)),
        ("placed again", order("b", {"A": 5}), 200),
        ("the rest shipped", load_order("c", "shipped", [line("A", 3, cancelled=1)]), 201,
         reply(lines=[{"shipped": 2, "cancelled": 1}])),
        ("the rest never will",
         load_order("d", "shipped", [line("A", 3, shipped=1), line("B", 2, shipped=0)]), 201,
         reply(lines=[{"shipped": 1, "cancelled": 2}, {"shipped": 0, "cancelled": 2}])),
        ("more than left", give_back("d", {"A": 2}), "exceeds_order"),
        ("what never left", give_back("d", {"B": 1}), "exceeds_order"),
        ("what did", give_back("d", {"A": 1}), 201, stock("A", on_hand=11, available=8)),
    )


def test_an_open_order_needs_its_stock(story):
    story(
        GOODS,
        ("too many", load_order("a", "confirmed", {"A": 1, "B": 11}), "out_of_stock"),
        ("no level", load_order("a", "reserved", {"C": 1}), "unknown_sku"),
        ("a dry run", dry_run(load_order("a", "confirmed", {"A": 1})), 201, listed("orders"),
         UNTOUCHED),
        ("overselling is allowed", item("B", backorder_limit=1), 200),
        ("then", load_order("a", "confirmed", {"A": 1, "B": 11}), 201, stock("B", available=-1)),
    )


def test_open_orders_are_loaded_while_sales_are_paused(story):
    story(
        GOODS,
        ("paused", item("A", paused=True), 200),
        ("it was sold before that", load_order("a", "confirmed", {"A": 10}), 201,
         stock("A", committed=10), raised("order", "loaded a")),
    )


def test_a_pending_return_is_restocked_once(story):
    story(
        GOODS,
        ("2 shipped", load_order("a", "shipped", {"A": 2}), 201),
        ("levels that lack the goods", count({"A": 10}), 201),
        ("it came long before that",
         load_return("r", "a", {"A": 2}, "pending", occurred_at=LAST_YEAR), 202,
         raised("return", "pending r"), compensation("r", kind="return")),
        ("a restart", restart, None),
        ("its turn", clock(70), None, compensation("r", state="done"), stock("A", on_hand=12)),
        ("loaded again", load_return("r", "a", {"A": 2}, "pending"), 200, reply(state="restocked")),
        ("sent again", give_back("a", {"A": 2}, id="r"), 200, events()),
        ("by the back office", compensate("r", "A", 2), 200, reply(code=200), events()),
        ("retried", operate("retry", "r"), 200, stock("A", on_hand=12),
         listed("reports/returns", {"return_id": "r", "expected_qty": 2, "actual_qty": 2})),
        ("the order has no more", give_back("a", {"A": 1}), "exceeds_order"),
    )


def test_a_pending_return_waits_as_any_other_and_a_past_one_never(story):
    story(
        GOODS,
        ("a freeze", freeze("f", 600), 201),
        ("past", load_return("p", None, {"A": 1}), 201),
        ("pending", load_return("r", None, {"A": 1}, "pending"), 202),
        ("of an unknown SKU", load_return("s", None, {"C": 2}, "pending"), 202),
        ("their turn", clock(70), None, stock("A", on_hand=10)),
        ("the back office asks", compensate("r", "A", 1), 200, reply(error="INVENTORY_LOCKED")),
        ("the thaw", post("freezes/f/end"), 200),
        ("later", clock(71), None, stock("A", on_hand=11), compensation("s", cause="unknown_sku")),
        ("C arrives", adjust({"C": 5}), 201, stock("C", on_hand=7)),
    )


@pytest.mark.one_store
def test_what_cannot_have_been_is_refused(story):
    def refused(request, field):
        return field, request, "invalid_request", reply(field=field)

    story(
        GOODS,
        refused(load_order("a", "waiting", {"A": 1}), "state"),
        refused(load_order("a", "paid", {"A": 1}), "state"),
        refused(load_order("a", "reserved", {"A": 1}, payment="p"), "payment"),
        refused(load_order("a", "expired", {"A": 1}, payment="p"), "payment"),
        *(refused(load_order("a", state, [line("B", 1), line("A", 2, shipped=shipped)]),
                  "lines[1].shipped")
          for state, shipped in [("reserved", 1), ("cancelled", 1), ("shipped", 3),
                                 ("confirmed", 3), ("confirmed", 0.5)]),
        refused(load_order("a", "confirmed", [line("A", 2, cancelled=3)]), "lines[0].cancelled"),
        refused(load_order("a", "confirmed", [line("A", 2, shipped=2, cancelled=1)]),
                "lines[0].shipped"),
        refused(load_order("a", "shipped", {"A": 0.5}), "lines[0].quantity"),
        refused(load_order("a", "shipped", [line("A", 2, shipped=0)]), "state"),
        refused(load_return("r", None, {"A": 1}, "failed"), "state"),
        refused(load_return("r", None, {"A": 1}, occurred_at=at(3_600)), "occurred_at"),
        ("nothing is kept", restart, None, listed("orders"), listed("returns"), UNTOUCHED),
    )


@pytest.mark.one_store
def test_each_line_of_one_sku_keeps_what_it_shipped(story):
    story(
        GOODS,
        ("alike", load_order("a", "confirmed", [line("A", 2, shipped=1), line("A", 2, shipped=1)]),
         201, stock("A", committed=2)),
        ("unlike", load_order("b", "confirmed", [line("B", 2, shipped=2), line("B", 3),
                                                 line("B", 2, shipped=1)]),
         201, stock("B", committed=4)),
    )
