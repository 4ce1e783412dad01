from decimal import Decimal

from rules.actions import (adjust, cancel, item, kit, line, order, paid_order, ship, transfer,
                           warehouse)
from rules.checks import allocated, available, in_warehouses, reply, stock

THREE_WAREHOUSES = (
    ("west comes first", warehouse("west", priority=1), 200),
    ("south serves its region", warehouse("south", regions=["S"]), 200),
    ("east ties with south on priority", warehouse("east"), 200),
    *((f"3 in {name}", adjust({"A": 3}, name), 201) for name in ("west", "south", "east")),
)


def test_warehouses_rank_by_region_then_priority_then_name(story):
    story(
        *THREE_WAREHOUSES,
        ("priority", order("a", {"A": 1}), 201, allocated("A", west=1)),
        ("region beats it", order("b", {"A": 1}, region="S"), 201, allocated("A", south=1)),
        ("nobody's region", order("c", {"A": 1}, region="N"), 201, allocated("A", west=1)),
        ("name breaks the tie", order("d", {"A": 2}), 201, allocated("A", east=2)),
        ("a split, in rank order", order("e", {"A": 3}), 201,
         allocated("A", west=1, east=1, south=1)),
        ("one too many", order("f", {"A": 2}), "out_of_stock",
         reply(shortfalls=[{"sku": "A", "wanted": 2, "available": 1}])),
    )


def test_one_warehouse_that_covers_every_line_beats_better_ones(story):
    story(
        *THREE_WAREHOUSES,
        ("B is in south alone", adjust({"B": 2}, "south"), 201),
        ("both from south", order("a", {"A": 3, "B": 1}), 201, allocated("A", south=3)),
        ("now none covers both", order("b", {"A": 1, "B": 1}), 201,
         allocated("A", west=1), allocated("B", south=1)),
    )


def test_a_named_warehouse_is_served_before_the_other_lines(story):
    story(
        *THREE_WAREHOUSES,
        ("undeclared", order("a", [line("A", 1, warehouse="north")]), "unknown_warehouse"),
        ("more than it has", order("a", [line("A", 4, warehouse="west")]), "out_of_stock",
         reply(shortfalls=[{"sku": "A", "wanted": 4, "available": 3, "warehouse": "west"}])),
        ("all that it has", order("a", [line("A", 1), line("A", 3, warehouse="west")]), 201,
         allocated("A", west=3, east=1)),
    )


def test_a_shortage_in_one_warehouse_counts_against_the_total(story):
    story(
        *THREE_WAREHOUSES,
        ("west's are held", order("a", {"A": 3}), 201),
        ("and lost", adjust({"A": -3}, "west"), 201, available(A=3)),
        ("6 lie elsewhere, but 3 are owed", order("b", {"A": 4}), "out_of_stock"),
        ("3 may go", order("b", {"A": 3}), 201),
        ("naming one is no way round", order("c", [line("A", 1, warehouse="south")]),
         "out_of_stock"),
    )


def test_safety_stock_is_kept_in_each_warehouse_and_unsellable_ones_give_nothing(story):
    story(
        *THREE_WAREHOUSES,
        ("1 is kept back", item("A", safety_stock=1), 200, available(A=6)),
        ("west closes", warehouse("west", sellable=False), 200, stock("A", on_hand=9),
         in_warehouses("A", "available", west=0, south=2, east=2)),
        ("even by name", order("a", [line("A", 1, warehouse="west")]), "out_of_stock"),
        ("one too many", order("a", {"A": 5}), "out_of_stock"),
        ("all the rest", order("a", {"A": 4}), 201, allocated("A", east=2, south=2)),
    )


def test_a_backorder_goes_to_the_best_sellable_warehouse_up_to_the_limit(story):
    story(
        *THREE_WAREHOUSES,
        ("west closes", warehouse("west", sellable=False), 200),
        ("a limit of 2", item("A", backorder_limit=2), 200),
        ("one too many", order("a", {"A": 9}), "out_of_stock"),
        ("at the limit", paid_order("a", {"A": 8}), 201, allocated("A", east=5, south=3),
         available(A=-2)),
        ("no more", order("b", {"A": 1}), "out_of_stock"),
        ("it cannot ship yet", ship("a"), "out_of_stock"),
        ("goods in", adjust({"A": 2}, "east"), 201),
        ("now it can", ship("a"), 200, available(A=0)),
    )


def test_shipping_from_elsewhere_needs_available_units_and_frees_the_promise(story):
    story(
        *THREE_WAREHOUSES,
        ("promised in west", paid_order("a", {"A": 2}), 201),
        ("east has 1 left", order("b", [line("A", 2, warehouse="east")]), 201),
        ("too few in east", ship("a", warehouse="east"), "out_of_stock"),
        ("enough in south", ship("a", warehouse="south"), 200, allocated("A", south=2),
         in_warehouses("A", "available", west=3, south=1, east=1)),
    )


def test_a_transfer_moves_only_what_is_not_promised(story):
    story(
        *THREE_WAREHOUSES,
        ("1 held", order("a", {"A": 1}), 201),
        ("1 paid", paid_order("b", {"A": 1}), 201),
        ("safety stock may move", item("A", safety_stock=1), 200),
        ("one too many", transfer({"A": 2}, "west", "east"), "out_of_stock"),
        ("to nowhere", transfer({"A": 1}, "west", "north"), "unknown_warehouse"),
        ("the free one", transfer({"A": 1}, "west", "east"), 201,
         in_warehouses("A", "on_hand", west=2, east=4, south=3)),
    )


def test_the_default_warehouse_lasts_while_there_is_one(story):
    story(
        ("first goods make main", adjust({"A": 1}), 201, in_warehouses("A", "on_hand", main=1)),
        ("undeclared", adjust({"A": 1}, "east"), "unknown_warehouse"),
        ("a second", warehouse("east"), 200),
        ("none named", adjust({"A": 1}), "warehouse_required"),
    )


def test_kits_share_stock_with_their_components_and_orders_keep_their_recipe(story):
    story(
        ("goods in", adjust({"A": 10, "B": 1}), 201),
        ("a kit", kit("KIT", A=6), 200, available(KIT=1)),
        ("no stock of its own", adjust({"KIT": 1}), "kit_has_no_stock"),
        ("an item with stock cannot be one", kit("B", A=1), "item_in_use"),
        ("every short SKU", order("a", {"A": 5, "KIT": 1, "B": 2}), "out_of_stock",
         reply(shortfalls=[{"sku": "A", "wanted": 11, "available": 10}, {"sku": "B"}])),
        ("just enough", order("a", {"A": 4, "KIT": 1}), 201, available(A=0, KIT=0)),
        ("the recipe changes", kit("KIT", B=1), 200, available(KIT=1)),
        ("the old one is freed", cancel("a"), 200, available(A=10, B=1)),
        ("a component is paused", item("B", paused=True), 200),
        ("so the kit is too", order("b", {"KIT": 1}), "item_paused"),
    )


def test_fractions_are_exact_and_untracked_items_always_sell(story):
    tenth = Decimal("0.1")
    story(
        ("whole by default", adjust({"A": 3 * tenth}), "invalid_request"),
        ("one decimal", item("A", decimals=1), 200),
        ("goods in", adjust({"A": 3 * tenth}), 201),
        ("too fine", order("a", {"A": tenth / 2}), "invalid_request"),
        ("summed first", order("a", [line("A", tenth / 2), line("A", tenth / 2)]), 201),
        ("the rest", order("b", {"A": 2 * tenth}), 201, available(A=0)),
        ("decimals cannot fall", item("A", decimals=0), "item_in_use"),
        ("postage", item("P", tracked=False), 200, available(P=10 ** 9)),
        ("any amount", order("c", {"P": 10 ** 9}), 201, allocated("P")),
        ("bar too many", order("d", {"P": 10 ** 9 + 1}), "invalid_request"),
    )
