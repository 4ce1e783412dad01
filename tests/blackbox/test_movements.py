"""The movements tell a level's whole story."""

from support.clock import wait_until
from support.shop import (action, adjustment, count, goods_back, ids, lines, order, setting,
                          transfer)

COUNTERS = ("on_hand", "reserved", "committed", "damaged")


def test_each_change_is_one_movement_that_starts_where_the_last_ended(shop):
    shop.given(adjustment("in", {"MUG": 10}, occurred_at="2020-01-01T00:00:00Z"),
               order("idle", {"MUG": 1}, hold_seconds=1))
    wait_until(lambda: shop.state("idle") == "expired", "the hold to expire")
    shop.given(order("o", {"MUG": 3}),
               action("o", "amend", {"MUG": 4}, id="a", expected_version=1),
               action("o", "confirm"),
               action("o", "ship", {"MUG": 3}, id="s"),
               action("o", "cancel"),
               goods_back("r", lines({"MUG": 1}, condition="damaged"), order="o"),
               count("c", {"MUG": 6}),
               setting("warehouses", "west"),
               transfer("t", {"MUG": 2}, "main", "west"))
    movements = shop.list("/v1/movements", warehouse="main")

    assert [(m["kind"], m["reference"], m["actor"], *map(m["after"].get, COUNTERS))
            for m in movements] == [
        ("adjustment", "in", "admin", 10, 0, 0, 0),
        ("reserve", "idle", "admin", 10, 1, 0, 0),
        ("expire", "idle", "system", 10, 0, 0, 0),
        ("reserve", "o", "admin", 10, 3, 0, 0),
        ("amend", "o", "admin", 10, 4, 0, 0),
        ("confirm", "o", "admin", 10, 0, 4, 0),
        ("ship", "o", "admin", 7, 0, 1, 0),
        ("cancel", "o", "admin", 7, 0, 0, 0),
        ("return", "r", "admin", 7, 0, 0, 1),
        ("count", "c", "admin", 6, 0, 0, 1),
        ("transfer", "t", "admin", 4, 0, 0, 1),
    ]
    first, *rest = movements
    assert first["before"] == dict.fromkeys(COUNTERS, 0)
    assert [m["before"] for m in rest] == [m["after"] for m in movements[:-1]]
    assert (first["reason"], first["occurred_at"]) == ("purchase", "2020-01-01T00:00:00.000Z")
    assert [m["occurred_at"] for m in rest] == sorted(m["at"] for m in rest)
    assert len(set(ids(movements))) == len(movements)
