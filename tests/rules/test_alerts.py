"""Each alert, on both sides of its threshold. Those of the check are in test_repair.py."""

from rules.actions import (adjust, batch, clock, freeze, give_back, new_id, next_retry, operate,
                           post, restart)
from rules.checks import alerts, compensation, event_data, listed, raised
from support.harness import at

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)
HOUR = 3600


def thaw_of(*requests):
    """They wait on a freeze, which then ends."""
    name = new_id()
    return batch([freeze(name, 60), *requests, post(f"freezes/{name}/end")])


def failures(count, sku="A"):
    return thaw_of(*(adjust({sku: -9999}) for _ in range(count)))


def successes(count):
    return thaw_of(*(adjust({"B": 1}) for _ in range(count)))


def test_a_failed_compensation_is_one_incident_until_it_is_no_longer_failed(story):
    kind = "compensation_failed"
    story(
        GOODS,
        ("enough go well to keep the rate low", successes(100), 200),
        ("one waits", give_back(None, {"C": 1}, id="r"), 202),
        ("four retries", next_retry("r", 4), None, alerts(kind)),
        ("the fifth", next_retry("r"), None, alerts(kind, "firing")),
        ("pending again", operate("retry", "r"), 200, alerts(kind, "resolved")),
        ("it fails again", next_retry("r", 5), None, alerts(kind, "resolved", "firing")),
        ("discarded", operate("discard", "r"), 200, alerts(kind, "resolved", "resolved")),
        ("a loss fails", thaw_of(adjust({"A": -11}, id="x")), 200,
         event_data("alert.raised", kind=kind, state="firing"),
         lambda scene: compensation(
             "x", id=scene.harness.list_all("/v1/alerts")[-1]["subject"])(scene)),
        ("a retry that fails too", operate("retry", "x"), 200, raised("alert")),
        ("goods come", adjust({"A": 1}), 201, raised("alert")),
        ("a retry that works", operate("retry", "x"), 200,
         event_data("alert.resolved", kind=kind, state="resolved")),
    )


def test_the_failure_rate_fires_above_five_percent(story):
    kind = "failure_rate"
    story(
        GOODS,
        ("19 go well", successes(19), 200),
        ("1 in 20", failures(1), 200, alerts(kind)),
        ("18 more", successes(18), 200),
        ("2 in 39", failures(1), 200,
         listed(f"alerts?kind={kind}", {"subject": "compensations", "state": "firing"})),
        ("3 in 40 is the same incident", failures(1), 200, alerts(kind, "firing")),
        ("3 in 59", successes(19), 200),
        ("a review", clock(600), None, alerts(kind, "firing")),
        ("3 in 60", successes(1), 200),
        ("a restart", restart, None),
        ("before the next review", clock(1199.999), None, alerts(kind, "firing")),
        ("at it", clock(1200), None, listed(f"alerts?kind={kind}", {"resolved_at": at(1200)})),
        ("4 in 61", failures(1), 200, alerts(kind, "resolved", "firing")),
        ("within the day", clock(24 * HOUR - 600), None, alerts(kind, "resolved", "firing")),
        ("past it", clock(24 * HOUR), None, alerts(kind, "resolved", "resolved")),
    )


def test_the_failure_rate_fires_when_old_successes_leave_the_day(story):
    story(
        GOODS,
        ("100 go well", successes(100), 200),
        ("late that day", clock(23 * HOUR), None),
        ("3 in 103", failures(3), 200, alerts("failure_rate")),
        ("3 in 3", clock(24 * HOUR + 600), None, alerts("failure_rate", "firing")),
    )


def test_a_sku_fires_on_its_fourth_failure_within_an_hour(story):
    kind = "sku_failures"
    story(
        GOODS,
        ("one", failures(1), 200),
        ("later", clock(1800), None),
        ("three", failures(2), 200),
        ("three of another SKU", failures(3, "B"), 200, alerts(kind)),
        ("an hour after the first", clock(HOUR), None),
        ("still three", failures(1), 200, alerts(kind)),
        ("just within an hour of the second", clock(HOUR + 1799.999), None),
        ("four", failures(1), 200, listed(f"alerts?kind={kind}", {"subject": "A"})),
        ("six are the same incident", failures(2), 200, alerts(kind, "firing")),
        ("four are within the hour", clock(2 * HOUR - 1), None, alerts(kind, "firing")),
        ("three at the next review", clock(2 * HOUR + 600), None, alerts(kind, "resolved")),
        ("four again", failures(1), 200, alerts(kind, "resolved", "firing")),
    )


def test_compensations_pending_for_over_half_an_hour_are_one_incident(story):
    kind = "compensations_delayed"
    story(
        GOODS,
        ("a long freeze", freeze("f", 9 * HOUR), 201),
        ("one waits", adjust({"A": 1}, id="x"), 202),
        ("later", clock(600), None),
        ("another", adjust({"A": 1}, id="y"), 202),
        ("half an hour", clock(1800), None, alerts(kind)),
        ("a minute more", clock(1860), None,
         event_data("alert.raised", kind=kind, subject="compensations")),
        ("a restart", restart, None),
        ("the second is late too", clock(HOUR), None, raised("alert")),
        ("a third, not late", adjust({"A": 1}, id="z"), 202),
        ("one is left", operate("force", "x"), 200, alerts(kind, "firing")),
        ("none is", operate("discard", "y"), 200, event_data("alert.resolved", kind=kind)),
        ("the third is late", clock(HOUR + 1860), None, alerts(kind, "resolved", "firing")),
        ("the thaw", post("freezes/f/end"), 200, alerts(kind, "resolved", "resolved")),
        ("one that is done in time", successes(1), 200),
        ("raises nothing", clock(9 * HOUR), None, raised("alert")),
    )
