"""When compensations are tried, and why they fail."""

from datetime import datetime

import pytest

from rules.actions import (adjust, amend, batch, cancel, cancel_lines, clock, compensation_of,
                           count, freeze, give_back, item, kit, line, next_retry, operate,
                           paid_order, restart, ship)
from rules.checks import all_answered, compensation, listed, raised, reply, shows, stock
from support.harness import START, at

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)
WAITS = ("a return of an unknown SKU", give_back(None, {"A": 1, "C": 2}, id="r"), 202)
DAY = 86400


def due_seconds(shown):
    return (datetime.fromisoformat(shown["next_attempt_at"]) - START).total_seconds()


@pytest.mark.parametrize("restarts", [False, True])
def test_five_retries_come_at_doubling_waits_and_then_it_fails(story, harness, restarts):
    story(GOODS, WAITS)
    tried_at = 0
    for attempts, wait in enumerate([60, 120, 240, 480, 960]):
        due = due_seconds(compensation_of(harness, "r"))
        assert wait <= round(due - tried_at, 3) <= wait * 11 / 10
        story(
            *[("a restart", restart, None)] * restarts,
            ("just before", clock(due - 0.001), None,
             compensation("r", state="pending", attempts=attempts, next_attempt_at=at(due))),
            ("on time", clock(due), None, compensation("r", attempts=attempts + 1),
             raised("return", *["failed r"] * (attempts == 4))),
        )
        tried_at = due
    story(
        ("the SKU comes too late", adjust({"C": 1}), 201),
        ("it waits for an operator", clock(40 * DAY), None, shows("returns/r", state="failed"),
         compensation("r", state="failed", attempts=5, cause="unknown_sku", next_attempt_at=None,
                      finished_at=None, archived=False),
         stock("A", on_hand=10), stock("C", on_hand=1)),
    )


def test_jitter_spreads_retries_over_a_tenth_of_the_wait(story, harness):
    story(GOODS, ("200 wait", batch(give_back(None, {"C": 1}) for _ in range(200)), 200,
                  all_answered(202)))
    dues = [due_seconds(each) for each in harness.list_all("/v1/compensations")]
    assert 60 <= min(dues) < 61 and 65 < max(dues) <= 66
    assert len(set(dues)) > 150


def test_a_long_outage_uses_one_retry(story, harness):
    story(
        GOODS, WAITS,
        ("a day passes", clock(DAY, run_timers=False), None),
        ("it starts again", restart, None, compensation("r", state="pending", attempts=1)),
    )
    assert 120 <= due_seconds(compensation_of(harness, "r")) - DAY <= 132


def test_waiting_on_a_freeze_uses_no_attempts(story):
    frozen = dict(state="pending", cause="warehouse_frozen", attempts=0, next_attempt_at=None)
    story(
        GOODS, WAITS,
        ("a long freeze", freeze("f", DAY), 201),
        ("one comes during it", give_back(None, {"B": 1}, id="s"), 202,
         compensation("s", **frozen)),
        ("a retry meets it", next_retry("r"), None, compensation("r", **frozen)),
        ("so does an operator", operate("retry", "s"), 200, reply(**frozen)),
        ("nearly over", clock(DAY - 1), None, compensation("r", **frozen),
         compensation("s", **frozen)),
        ("the thaw", clock(DAY), None,
         compensation("s", state="done", attempts=0, finished_at=at(DAY)),
         compensation("r", state="pending", cause="unknown_sku", attempts=0)),
        ("four retries", next_retry("r", 4), None, compensation("r", state="pending")),
        ("the fifth", next_retry("r"), None, compensation("r", state="failed", attempts=5)),
    )


@pytest.mark.parametrize("arrival, status, on_hand", [
    (adjust({"C": 5}), 201, 7), (item("C", name="Cup"), 200, 2),
    (count({"C": 5}), 201, 5)], ids=["goods in", "settings", "a count, which saw the goods"])
def test_a_new_sku_wakes_what_waited_for_it(story, arrival, status, on_hand):
    story(
        GOODS, WAITS,
        ("another SKU", adjust({"D": 1}), 201, compensation(
            "r", kind="return", state="pending", cause="unknown_sku", sku="C", quantity=2,
            priority=90, attempts=0, created_at=at(0))),
        ("two retries", next_retry("r", 2), None),
        ("it arrives", arrival, status, raised("return", "restocked r"),
         compensation("r", state="done", attempts=2, next_attempt_at=None, forced=False)),
        ("its old timer does nothing", clock(DAY), None, compensation("r", attempts=2),
         stock("A", on_hand=11), stock("C", on_hand=on_hand)),
    )


def test_a_wake_that_does_not_help_leaves_the_schedule_alone(story, harness):
    story(GOODS, ("paid", paid_order("a", {"A": 3}), 201),
          ("2 come back early", give_back("a", {"A": 2}, id="r"), 202))
    due = at(due_seconds(compensation_of(harness, "r")))
    story(
        ("later", clock(30), None),
        ("1 ships", ship("a", {"A": 1}), 200,
         compensation("r", cause="shipment_missing", attempts=0, next_attempt_at=due)),
        ("another", ship("a", {"A": 1}), 200, compensation("r", state="done", attempts=0),
         stock("A", on_hand=10)),
    )


@pytest.mark.parametrize("change", [
    cancel("a"), cancel_lines("a", {"A": 1}), amend("a", 1, {"A": 1})])
def test_a_return_fails_at_once_if_its_units_leave_the_order(story, change):
    story(
        GOODS,
        ("paid", paid_order("a", {"A": 2}), 201),
        ("back early", give_back("a", {"A": 2}, id="r"), 202),
        ("the order shrinks", change, 200, stock("A", on_hand=10),
         compensation("r", state="failed", cause="order_changed", attempts=1)),
    )


def test_what_waiting_cannot_mend_fails_at_the_thaw_and_is_classed(story):
    story(
        GOODS,
        ("sold by weight", item("FLOUR", decimals=1), 200),
        ("not yet a kit", item("SET"), 200),
        ("main freezes", freeze("f", 60), 201),
        ("too much of B", adjust({"A": -1, "B": -11}, id="loss"), 202,
         compensation("loss", sku="A", quantity=-1, priority=80)),
        ("half a unit", give_back(None, [line("FLOUR", 0.5)], id="half"), 202),
        ("goods in", adjust({"SET": 1}, id="set"), 202, compensation("set", priority=100)),
        ("whole units only", item("FLOUR", decimals=0), 200),
        ("now a kit", kit("SET", A=1), 200),
        ("the thaw", clock(60), None, stock("A", on_hand=10),
         listed("compensations?state=failed&cause=out_of_stock",
                {"reference": "loss", "sku": "B", "quantity": -11, "attempts": 1}),
         listed("compensations?state=failed&cause=item_changed",
                {"reference": "half"}, {"reference": "set"}),
         listed("compensations?sku=B", {"reference": "loss"}), listed("compensations?sku=A"),
         listed("compensations?cause=warehouse_frozen"),
         listed("compensations?kind=purchase", {"reference": "set"})),
    )
