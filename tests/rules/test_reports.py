import pytest

from rules.actions import (adjust, batch, clock, count, give_back, kit, line, operate, order,
                           paid_order, plant, ship, transfer, warehouse)
from rules.checks import listed, returns_report, stock_report
from rules.story import play_rows

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)


def test_the_finance_file_has_a_row_for_each_sku_of_each_return(story):
    mixed = [line("A", 1), line("A", 2, condition="damaged"), line("B", 1)]
    story(
        GOODS,
        ("sellable and damaged", give_back(None, mixed, id="r"), 201),
        ("10 s", clock(10), None),
        ("one waits", give_back(None, {"C": 2}, id="s"), 202),
        ("so does another", give_back(None, {"D": 1}, id="t"), 202),
        ("discarded", operate("discard", "t"), 200, returns_report(
            ("r", "A", 3, 3, 0), ("r", "B", 1, 1, 0), ("s", "C", 2, 0, None),
            ("t", "D", 1, 0, None))),
        ("later", clock(52.999), None),
        ("C arrives", adjust({"C": 1}), 201,
         returns_report(("s", "C", 2, 2, 42), ("t", "D", 1, 0, None), since=10),
         returns_report(("r", "A", 3, 3, 0), ("r", "B", 1, 1, 0), until=10),
         returns_report(since=10.001),
         listed("reports/returns", *[{"state": "restocked"}] * 3, {"state": "discarded"})),
    )


def test_a_kit_is_one_row_of_the_finance_file_and_moves_its_components(story):
    story(
        GOODS,
        ("a kit", kit("KIT", A=2, B=1), 200),
        ("2 paid", paid_order("a", {"KIT": 2}), 201),
        ("shipped", ship("a"), 200),
        ("one whole", give_back("a", {"KIT": 1}, id="r"), 201),
        ("a part", give_back("a", {"B": 1}, id="s"), 201,
         returns_report(("r", "KIT", 1, 1, 0), ("s", "B", 1, 1, 0)),
         stock_report(("A", "main", 0, 12, 4, 8), ("B", "main", 0, 12, 2, 10))),
    )


def test_the_finance_file_shows_a_return_that_moved_too_little(harness):
    play_rows(harness, [
        GOODS,
        ("2 come back", give_back(None, {"A": 2}, id="r"), 201),
        ("it was 5", plant("ghost_return", "r", 3), None, returns_report(("r", "A", 5, 2, 0))),
    ])


def test_the_stock_report_goes_by_acceptance_and_includes_counts(story):
    story(
        ("10 on hand", adjust({"A": 10}), 201),
        ("10 s", clock(10), None),
        ("a hold moves no goods", order("h", {"A": 1}), 201),
        ("paid", paid_order("a", {"A": 3}), 201),
        ("shipped", ship("a"), 200),
        ("damaged is apart", give_back("a", [line("A", 1, condition="damaged")]), 201),
        ("20 s", clock(20), None),
        ("a count finds 2 more", count({"A": 9}), 201),
        ("a warehouse", warehouse("west"), 200),
        ("a transfer", transfer({"A": 4}, "main", "west"), 201,
         stock_report(("A", "main", 0, 12, 7, 5), ("A", "west", 0, 4, 0, 4)),
         stock_report(("A", "main", 0, 10, 0, 10), ("A", "west", 0, 0, 0, 0), until=10),
         stock_report(("A", "main", 10, 0, 3, 7), ("A", "west", 0, 0, 0, 0), since=10, until=20),
         stock_report(("A", "main", 7, 0, 0, 7), ("A", "west", 0, 0, 0, 0), since=11, until=12),
         stock_report(("A", "main", 7, 2, 4, 5), ("A", "west", 0, 4, 0, 4), since=20),
         stock_report(("A", "main", 5, 0, 0, 5), ("A", "west", 4, 0, 0, 4), since=21)),
        ("another SKU", adjust({"AB": 1}, "main"), 201,
         listed("reports/stock?sku=AB", {"closing": 1}), listed("reports/stock?sku=AA"),
         listed("reports/stock?sku=A", {"sku": "A"}, {"sku": "A"})),
    )


@pytest.mark.parametrize("report, key", [("returns", "return_id"), ("stock", "sku")])
def test_pages_keep_the_rows_of_one_return_or_sku_together(story, harness, report, key):
    story(
        ("two warehouses", batch([warehouse("main"), warehouse("west")]), 200),
        *(("goods", adjust(dict.fromkeys("ABC", 1), name), 201) for name in ("main", "west")),
        *(("a return", give_back(None, [line(sku, 1, warehouse="main") for sku in "AB"], id=name),
           201) for name in "ABC"),
    )
    first = harness.get(f"/v1/reports/{report}?limit=3")
    second = harness.get(f"/v1/reports/{report}?limit=3&cursor={first['next_cursor']}")
    assert [row[key] for row in first["items"]] == list("AABB")
    assert [row[key] for row in second["items"]] == list("CC")
    assert second["next_cursor"] is None
