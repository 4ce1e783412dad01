from rules.actions import (adjust, cancel, clock, confirm, count, freeze, give_back, operate, order,
                           paid_order, settle_oldest_refund, ship)
from rules.checks import shows
from support.harness import Request, at

GOODS = ("10 on hand", adjust({"A": 10}), 201)


def timeline(name, *entries):
    """Each entry is its second, its kind, and what its data must hold."""
    return shows(f"trace/{name}", truncated=False, timeline=[
        {"at": at(seconds), "kind": kind, "data": data} for seconds, kind, data in entries])


def event(seconds, name):
    return seconds, "event", {"type": f"holdfast.{name}"}


def movement(seconds, kind):
    return seconds, "movement", {"kind": kind}


def test_an_orders_timeline_has_its_returns_but_no_other_orders(story):
    of_return = [event(2, "return.pending"), (2, "compensation", {"state": "done"}),
                 (3, "audit", {"action": "force"}), movement(3, "return"),
                 event(3, "return.restocked")]
    story(
        GOODS,
        ("unknown", Request("/v1/trace/a"), "not_found"),
        ("held", order("a", {"A": 2}), 201),
        ("another order", paid_order("b", {"A": 1}), 201),
        ("a count with the same id", count({"A": 9}, id="a"), 201),
        ("1 s", clock(1), None), ("paid", confirm("a"), 200),
        ("2 s", clock(2), None), ("back early", give_back("a", {"A": 1}, id="r"), 202),
        ("3 s", clock(3), None), ("forced", operate("force", "r"), 200),
        ("4 s", clock(4), None),
        ("shipped", ship("a"), 200, timeline("r", *of_return),
         shows("trace/a", order={"state": "shipped"}),
         timeline("a", movement(0, "reserve"), event(0, "order.reserved"), movement(1, "confirm"),
                  event(1, "order.confirmed"), *of_return, movement(4, "ship"),
                  event(4, "order.shipped"))),
    )


def test_an_orders_timeline_has_its_refunds(story):
    story(
        GOODS,
        ("cancelled before it came", cancel("a"), 200),
        ("1 s", clock(1), None), ("paid", confirm("a", "p"), "refund_due"),
        ("2 s", clock(2), None),
        ("settled", settle_oldest_refund, 200,
         timeline("a", event(0, "order.cancelled"), event(1, "order.refund_due"),
                  (2, "audit", {"action": "settle_refund"}), event(2, "order.refund_settled"))),
    )


def test_an_adjustments_timeline(story):
    story(
        GOODS,
        ("main freezes", freeze("f", 60), 201),
        ("goods wait", adjust({"A": 1}, id="x"), 202),
        ("the thaw", clock(60), None, shows("trace/x", adjustment={"state": "applied"}),
         timeline("x", (0, "audit", {"action": "adjust"}), event(0, "adjustment.pending"),
                  (0, "compensation", {"reference": "x"}), movement(60, "adjustment"),
                  event(60, "adjustment.applied"))),
    )
