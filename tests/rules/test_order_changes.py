from rules.actions import (adjust, amend, cancel, cancel_lines, confirm, line, order, paid_order,
                           post, ship)
from rules.checks import available, raised, reply, stock

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)


def test_a_repeat_is_known_by_its_meaning(story):
    story(
        GOODS,
        ("first", order("7", {"A": 10, "B": 1}), 201),
        ("in other words", order(7, [line("B", 1), line("A", 4), line("A", 6)], hold_seconds=900),
         200, raised("order")),
        ("another quantity", order("7", {"A": 10, "B": 2}), "id_reused"),
        ("another hold", order("7", {"A": 10, "B": 1}, hold_seconds=901), "id_reused"),
        ("the id is free in another kind", adjust({"B": 1}, id="7"), 201),
        ("cancelled", cancel("7"), 200),
        ("as it is now", order("7", {"A": 10, "B": 1}), 200, reply(state="cancelled"),
         available(A=10)),
    )


def test_the_ids_of_actions_belong_to_their_order_and_action(story):
    story(
        GOODS,
        ("one order", paid_order("a", {"A": 4}), 201),
        ("another", paid_order("b", {"A": 4}), 201),
        ("a shipment", ship("a", {"A": 1}, id="x"), 200),
        ("again", ship("a", {"A": 1}, id="x"), 200, stock("A", on_hand=9)),
        ("another meaning", ship("a", {"A": 2}, id="x"), "id_reused"),
        ("another order", ship("b", {"A": 1}, id="x"), 200, stock("A", on_hand=8)),
        ("another action", cancel_lines("a", {"A": 1}, id="x"), 200, stock("A", committed=5)),
        ("again", cancel_lines("a", {"A": 1}, id="x"), 200, stock("A", committed=5)),
    )


def test_a_cancel_may_overtake_its_order(story):
    story(
        GOODS,
        ("lines of an unknown order", cancel_lines("a", {"A": 1}), "not_found"),
        ("the whole of it", cancel("a"), 200, reply(state="cancelled")),
        ("again", cancel("a"), 200, raised("order")),
        ("the order arrives", order("a", {"A": 1}), "order_cancelled", available(A=10)),
    )


def test_a_conditional_cancel_spares_an_order_that_was_paid_meanwhile(story):
    story(
        GOODS,
        ("held", order("a", {"A": 1}), 201),
        ("paid", confirm("a"), 200),
        ("if unpaid", cancel("a", if_state="reserved"), "wrong_state", reply(state="confirmed")),
        ("if paid", cancel("a", if_state="confirmed"), 200, available(A=10)),
        ("a repeat", cancel("a", if_state="confirmed"), 200),
        ("not a repeat", cancel("a", if_state="reserved"), "wrong_state"),
    )


def test_a_cancel_frees_only_what_is_unshipped(story):
    story(
        GOODS,
        ("held", order("a", {"A": 8}), 201),
        ("unpaid", ship("a"), "wrong_state"),
        ("paid", confirm("a"), 200),
        ("5 ship", ship("a", {"A": 5}), 200, raised("order", "partly_shipped a")),
        ("one too many to ship", ship("a", {"A": 4}), "exceeds_order"),
        ("or to cancel", cancel_lines("a", {"A": 4}), "exceeds_order"),
        ("not on the order", cancel_lines("a", {"B": 1}), "exceeds_order"),
        ("the rest", cancel("a"), 200, stock("A", on_hand=5, available=5),
         reply(state="shipped", lines=[{"quantity": 8, "shipped": 5, "cancelled": 3}])),
        ("nothing more to do", cancel("a"), 200, raised("order")),
        ("an unknown order", post("orders/b/confirm"), "not_found"),
    )


def test_an_amendment_moves_only_the_difference(story):
    story(
        GOODS,
        ("4 paid", paid_order("a", {"A": 4}), 201),
        ("2 ship", ship("a", {"A": 2}), 200),
        ("1 is cancelled", cancel_lines("a", {"A": 1}), 200, reply(version=3)),
        ("an old version", amend("a", 2, {"A": 4}), "stale_version"),
        ("no change", amend("a", 3, {"A": 3}), 200, reply(version=3), available(A=7)),
        ("more than there is", amend("a", 3, {"A": 11, "B": 1}), "out_of_stock", available(B=10)),
        ("all there is", amend("a", 3, {"A": 10, "B": 1}, id="x"), 200, available(A=0, B=9)),
        ("a repeat is not stale", amend("a", 3, {"A": 10, "B": 1}, id="x"), 200, reply(version=4)),
        ("below what shipped", amend("a", 4, {"A": 1}), "exceeds_order"),
        ("to what shipped", amend("a", 4, {"A": 2, "B": 0}), 200,
         reply(state="shipped", lines=[{"sku": "A"}, {"sku": "B", "quantity": 0}])),
        ("finished", amend("a", 5, {"A": 3}), "wrong_state"),
    )


def test_shipments_take_from_the_first_line_and_cancels_from_the_last(story):
    def lines(field, first, last):
        return reply(lines=[{field: first}, {field: last}])

    story(
        GOODS,
        ("two lines", paid_order("a", [line("A", 3, warehouse="main"), line("A", 3)]), 201),
        ("a shipment", ship("a", {"A": 1}), 200, lines("shipped", 1, 0)),
        ("a cancel", cancel_lines("a", {"A": 1}), 200, lines("cancelled", 0, 1)),
        ("one fewer", amend("a", 3, {"A": 4}), 200, lines("quantity", 3, 2)),
        ("one more", amend("a", 4, {"A": 5}), 200, lines("quantity", 4, 2)),
    )
