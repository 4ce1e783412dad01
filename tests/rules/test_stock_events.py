from rules.actions import (adjust, cancel, clock, count, dry_run, item, kit, order, paid_order,
                           ship, waiting_order, warehouse)
from rules.checks import available, event_data, listed, raised, states


def test_low_sold_out_and_back_in_stock_are_raised_at_the_crossing_only(story):
    story(
        ("threshold of 2", item("A", low_stock_threshold=2), 200, raised("stock")),
        ("first goods raise none", adjust({"A": 5}), 201, raised("stock")),
        ("down to 3", order("a", {"A": 2}), 201, raised("stock")),
        ("down to 2", order("b", {"A": 1}), 201, raised("stock", "low A")),
        ("down to 1", order("c", {"A": 1}), 201, raised("stock")),
        ("a dry run", dry_run(order("d", {"A": 1})), 201, raised("stock")),
        ("down to 0", order("d", {"A": 1}, hold_seconds=5), 201, raised("stock", "sold_out A")),
        ("a refusal", order("e", {"A": 1}), "out_of_stock", raised("stock")),
        ("expiry frees 1", clock(5), None, raised("stock", "back_in_stock A")),
        ("up to 3", cancel("a"), 200, raised("stock")),
        ("3 to 0 at once", order("f", {"A": 3}), 201, raised("stock", "low A", "sold_out A")),
    )


def test_settings_and_kits_raise_events_for_the_sku_that_has_the_stock(story):
    story(
        ("goods in", adjust({"A": 4}), 201),
        ("threshold just below", item("A", low_stock_threshold=3), 200, raised("stock")),
        ("threshold at it", item("A", low_stock_threshold=4), 200, raised("stock", "low A")),
        ("all is safety stock", item("A", safety_stock=4), 200, raised("stock", "sold_out A")),
        ("cleared", item("A", safety_stock=None), 200, raised("stock", "back_in_stock A")),
        ("a kit", kit("KIT", A=4), 200),
        ("the kit takes all", order("a", {"KIT": 1}), 201, raised("stock", "sold_out A")),
    )


def test_a_warehouse_that_closes_or_opens_raises_no_stock_events(story):
    story(
        ("goods in", adjust({"A": 4}), 201),
        ("closed", warehouse("main", sellable=False), 200, available(A=0), raised("stock"),
         raised("warehouse", "changed main")),
        ("one waits for all", waiting_order("a", {"A": 4}), 202),
        ("open", warehouse("main", sellable=True), 200, states(a="reserved"), raised("stock")),
    )


def test_units_that_go_straight_to_the_waitlist_raise_nothing(story):
    story(
        ("goods in", adjust({"A": 1}), 201),
        ("sold", order("a", {"A": 1}), 201),
        ("one waits", waiting_order("b", {"A": 1}), 202),
        ("another waits", waiting_order("c", {"A": 1}), 202),
        ("freed", cancel("a"), 200, states(b="reserved"), raised("stock")),
        ("one to spare", adjust({"A": 2}), 201, raised("stock", "back_in_stock A")),
    )


def test_a_shortage_is_raised_each_time_that_it_deepens(story):
    story(
        ("goods in", adjust({"A": 5}), 201),
        ("2 held", order("a", {"A": 2}), 201),
        ("1 paid", paid_order("b", {"A": 1}), 201),
        ("down to what is promised", adjust({"A": -2}), 201, raised("stock", "sold_out A")),
        ("one below", adjust({"A": -1}), 201, available(A=-1),
         event_data("stock.shortage", warehouse="main", missing=1),
         listed("stock/A/holds", {"id": "a"}, {"id": "b"})),
        ("shipping does not deepen it", ship("b"), 200, raised("stock")),
        ("a count does", count({"A": 0}), 201, event_data("stock.shortage", missing=2)),
        ("it eases", adjust({"A": 1}), 201, raised("stock")),
        ("up to exactly 0", adjust({"A": 1}), 201, available(A=0), raised("stock")),
    )


def test_a_backorder_is_no_shortage(story):
    story(
        ("backorders allowed", item("A", backorder_limit=2), 200),
        ("goods in", adjust({"A": 1}), 201),
        ("below zero", order("a", {"A": 3}), 201, raised("stock", "sold_out A")),
    )
