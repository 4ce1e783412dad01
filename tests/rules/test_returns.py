from rules.actions import (adjust, cancel, confirm, give_back, kit, line, order, paid_order,
                           restart, ship, warehouse)
from rules.checks import in_warehouses, listed, raised, reply, shows, stock

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)


def test_goods_come_back_once_and_no_more_than_were_paid_for(story):
    story(
        GOODS,
        ("an unknown order", give_back("a", {"A": 1}), "not_found"),
        ("held", order("a", {"A": 2, "B": 1}), 201),
        ("unpaid", give_back("a", {"A": 1}), "exceeds_order"),
        ("paid", confirm("a"), 200),
        ("shipped", ship("a"), 200),
        ("one too many", give_back("a", {"A": 3}), "exceeds_order"),
        ("all of A", give_back("a", {"A": 2}, id="r"), 201, reply(state="restocked"),
         shows("orders/a", version=3, lines=[{"returned": 2}, {"returned": 0}])),
        ("again", give_back("a", {"A": 2}, id="r"), 200, stock("A", on_hand=10)),
        ("a further one", give_back("a", {"A": 1}), "exceeds_order"),
        ("B is damaged", give_back("a", [line("B", 1, condition="damaged")]), 201,
         stock("B", on_hand=9, damaged=1, available=9)),
    )


def test_goods_go_back_to_where_they_left(story):
    story(
        GOODS,
        ("a second warehouse", warehouse("east", priority=200), 200),
        ("goods in it", adjust({"A": 2}, "east"), 201),
        ("promised in main", paid_order("a", {"A": 2}), 201),
        ("shipped from east", ship("a", warehouse="east"), 200),
        ("by default", give_back("a", {"A": 1}), 201, in_warehouses("A", "on_hand", east=1)),
        ("unless told", give_back("a", [line("A", 1, warehouse="main")]), 201,
         in_warehouses("A", "on_hand", main=11, east=1)),
        ("no order, no default", give_back(None, {"A": 1}), "warehouse_required"),
    )


def test_a_return_waits_for_its_shipment_and_fails_if_that_is_cancelled(story):
    story(
        GOODS,
        ("3 paid", paid_order("a", {"A": 3}), 201),
        ("2 come back early", give_back("a", {"A": 2}, id="r"), 202, stock("A", on_hand=10)),
        ("pending ones count", give_back("a", {"A": 2}), "exceeds_order"),
        ("the third", give_back("a", {"A": 1}, id="s"), 202),
        ("they survive a restart", restart, None),
        ("2 ship: oldest first", ship("a", {"A": 2}), 200, raised("return", "restocked r")),
        ("the third never will", cancel("a"), 200, raised("return", "failed s"),
         stock("A", on_hand=10), listed("compensations", {"reference": "r", "state": "done"},
                                        {"reference": "s", "state": "failed"})),
        ("a repeat says so", give_back("a", {"A": 1}, id="s"), 200, reply(state="failed")),
    )


def test_a_return_with_no_order_waits_for_an_unknown_sku(story):
    story(
        GOODS,
        ("known", give_back(None, {"A": 1}), 201, reply(unmatched=True)),
        ("all waits for one", give_back(None, {"A": 1, "C": 2}, id="r"), 202,
         stock("A", on_hand=11)),
        ("C arrives", adjust({"C": 1}), 201, raised("return", "restocked r"),
         stock("A", on_hand=12), stock("C", on_hand=3)),
    )


def test_a_kit_comes_back_whole_or_by_component(story):
    story(
        GOODS,
        ("a kit", kit("KIT", A=2, B=1), 200),
        ("2 paid", paid_order("a", {"KIT": 2}), 201),
        ("shipped", ship("a"), 200),
        ("the recipe changes", kit("KIT", B=5), 200),
        ("one, as it was sold", give_back("a", {"KIT": 1}), 201, stock("A", on_hand=8)),
        ("part of the other", give_back("a", {"A": 2}), 201,
         shows("orders/a", lines=[{"returned": 1}])),
        ("so not the whole of it", give_back("a", {"KIT": 1}), "exceeds_order"),
        ("its last part", give_back("a", {"B": 1}), 201,
         shows("orders/a", lines=[{"returned": 2}])),
    )


def test_loose_components_do_not_let_more_kits_come_back_than_were_bought(story):
    story(
        GOODS,
        ("a kit", kit("KIT", A=2), 200),
        ("one, and as much loose", paid_order("a", {"KIT": 1, "A": 2}), 201),
        ("two in one return", give_back("a", [line("KIT", 1), line("KIT", 1, condition="damaged")]),
         "exceeds_order"),
        ("one waits", give_back("a", {"KIT": 1}), 202),
        ("a second", give_back("a", {"KIT": 1}), "exceeds_order"),
    )
