from rules.actions import (adjust, batch, cancel, clock, count, extend_all, freeze, waiting_order,
                           warehouse)
from rules.checks import all_answered, raised


def test_the_waitlist_of_one_sku_has_room_for_ten_thousand(story):
    story(
        ("none of either", count({"A": 0, "B": 0}), 201),
        ("it fills", batch(waiting_order(f"w{n}", {"A": 1}) for n in range(10_000)), 200,
         all_answered(202)),
        ("one too many", waiting_order("late", {"A": 1}), "waitlist_full"),
        ("another SKU has its own", waiting_order("other", {"B": 1}), 202),
        ("the first leaves", cancel("w0"), 200),
        ("which makes room", waiting_order("late", {"A": 1}), 202),
        ("2 arrive", adjust({"A": 2}), 201, raised("order", "reserved w1", "reserved w2")),
    )


def test_a_warehouse_has_room_for_a_hundred_open_freezes(story):
    story(
        ("a warehouse", warehouse("main"), 200),
        ("100", batch(freeze(f"f{n}", 1 + n) for n in range(100)), 200, all_answered(201)),
        ("one too many", freeze("more", 60), "too_many"),
        ("one ends", clock(1), None),
        ("which makes room", freeze("more", 60), 201),
    )


def test_all_holds_can_be_extended_a_thousand_times_in_sixty_days(story):
    day = 24 * 3600
    story(
        ("1,000", batch(extend_all(1 + n) for n in range(1000)), 200, all_answered(200)),
        ("59 days on", clock(59 * day), None),
        ("one too many", extend_all(62 * day), "too_many"),
        ("61 days on", clock(61 * day), None),
        ("there is room", extend_all(62 * day), 200),
    )
