"""The order of due work, and how much of it one batch does."""

from rules.actions import (adjust, batch, clock, freeze, give_back, paid_order, post, restart,
                           write)
from rules.checks import all_answered, compensation, listed, stock

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)
FREEZE = ("main freezes", freeze("f", 60), 201)


def ended(scene):
    return [event["subject"] for event in scene.events
            if event["type"].split(".")[1] in ("adjustment", "return")]


def correction(adjustment_id, reason, **deltas):
    return write("adjustments", [{"sku": sku, "delta": delta} for sku, delta in deltas.items()],
                 id=adjustment_id, reason=reason)


def test_due_work_runs_by_priority_then_by_sku_with_goods_out_last(story):
    story(
        GOODS, FREEZE,
        ("all kinds wait", batch([
            correction("out-b", "loss", B=-1), correction("mixed", "purchase", A=1, B=-1),
            correction("out-a", "loss", A=-1), correction("found", "found", B=1),
            give_back(None, {"A": 1}, id="back-a1"), give_back(None, {"B": 1}, id="back-b"),
            give_back(None, {"A": 1}, id="back-a2"), correction("in-a1", "purchase", A=1),
            correction("in-b", "purchase", B=1), correction("in-a2", "purchase", A=1),
        ]), 200, all_answered(202),
            listed("compensations", *({"priority": each} for each in [80] * 4 + [90] * 3
                                      + [100] * 3))),
        ("the thaw", clock(60), None, lambda scene: (
            "in-a1 in-a2 in-b back-a1 back-a2 back-b found out-b mixed out-a".split(),
            ended(scene))),
    )


def test_a_backlog_drains_a_thousand_a_batch_through_a_second_freeze(story, harness):
    returns = [give_back(None, {"A": 1}) for _ in range(1500)]
    purchases = [adjust({"B": 1}) for _ in range(1200)]
    story(
        GOODS, FREEZE,
        ("a bad message first", adjust({"A": -9999}, id="bad"), 202),
        ("a loss that needs every return", adjust({"A": -1509}, id="loss"), 202),
        ("returns, then purchases", batch(returns + purchases), 200, all_answered(202)),
    )
    _, between, sold, _ = harness.send([
        post("freezes/f/end"), ("/v1/stock/B", None), paid_order("a", {"A": 1}), freeze("g", 600)])
    assert (between.body["on_hand"], sold.status) == (1010, 201)
    story(
        ("the rest waits again", clock(300), None, stock("A", on_hand=10),
         stock("B", on_hand=1010)),
        ("a late purchase", adjust({"B": 1}), 202),
    )
    _, first, second = harness.send(
        [post("freezes/g/end"), ("/v1/stock/A", None), ("/v1/stock/B", None)])
    assert (first.body["on_hand"], second.body["on_hand"]) == (10 + 799, 1211)
    story(
        ("a restart goes on from there", restart, None, stock("A", on_hand=1),
         stock("B", on_hand=1211), listed("compensations?state=pending"),
         listed("compensations?state=failed", {"reference": "bad"}),
         compensation("loss", state="done", attempts=0)),
    )


def test_thousands_that_fall_due_together_are_each_retried_once(story, harness):
    story(
        GOODS,
        ("2,500 wait", batch(give_back(None, {"C": 1}) for _ in range(2500)), 200),
        ("all are due", clock(66), None,
         listed("compensations", *[{"attempts": 1, "state": "pending"}] * 2500)),
    )
    _, shown = harness.send([adjust({"C": 1}), ("/v1/stock/C", None)])
    assert shown.body["on_hand"] == 1001
    story(("the rest follow", clock(66), None, stock("C", on_hand=2501)),
          ("and no more", clock(600), None, stock("C", on_hand=2501)))
