from rules.actions import (adjust, amend, cancel, cancel_lines, clock, confirm, give_back, order,
                           sale, ship)
from rules.checks import listed, reply, shows
from support.harness import at

GOODS = ("plenty", adjust({"A": 50, "B": 50, "C": 50}), 201)


def buys(order_id, lines, customer="ann", **fields):
    return order(order_id, lines, sale="s", customer=customer, **fields)


def taken(quantity):
    return shows("sales/s", taken=quantity)


def test_a_sale_is_open_from_its_start_until_just_before_its_end(story):
    story(
        GOODS,
        ("unknown", buys("a", {"A": 1}), "sale_closed"),
        ("from 10 to 20", sale("s", skus=["A"], starts_at=at(10), ends_at=at(20)), 200),
        ("just before", clock(9.999), None),
        ("too early", buys("a", {"A": 1}), "sale_closed"),
        ("outside the sale it sells", order("plain", {"A": 1}), 201, taken(0)),
        ("the start", clock(10), None),
        ("the refusal was not remembered", buys("a", {"A": 1}), 201),
        ("another SKU", buys("b", {"B": 1}), "sale_closed"),
        ("just before the end", clock(19.999), None),
        ("in time", buys("b", {"A": 2}), 201),
        ("the end", clock(20), None),
        ("too late", buys("c", {"A": 1}), "sale_closed"),
        ("a repeat is still known", buys("a", {"A": 1}), 200),
        ("a hold can be paid", confirm("a"), 200),
        ("but cannot grow", amend("b", 1, {"A": 3}), "sale_closed"),
        ("though it can shrink", amend("b", 1, {"A": 1}), 200, taken(2)),
        ("the end is cleared", sale("s", ends_at=None), 200, reply(starts_at=at(10), taken=2)),
        ("open again", buys("c", {"A": 1}), 201),
    )


def test_the_quota_spans_skus_and_comes_back_from_cancels_and_expiry_but_not_returns(story):
    story(
        GOODS,
        ("5 in all", sale("s", skus=["A", "B"], quantity=5), 200, reply(taken=0, left=5)),
        ("one too many", buys("a", {"A": 3, "B": 3}), "sale_sold_out"),
        ("3 paid", buys("a", {"A": 2, "B": 1}, confirm=True), 201),
        ("the last 2", buys("b", {"B": 2}, hold_seconds=5), 201, shows("sales/s", left=0)),
        ("none left", buys("c", {"A": 1}), "sale_sold_out"),
        ("expiry", clock(5), None, taken(3)),
        ("a line cancel", cancel_lines("a", {"B": 1}), 200, taken(2)),
        ("a shipment", ship("a", {"A": 1}), 200, taken(2)),
        ("a return", give_back("a", {"A": 1}), 201, taken(2)),
        ("a cancel of the rest", cancel("a"), 200, taken(1)),
        ("a quota below what is taken", sale("s", quantity=0), 200, reply(taken=1, left=0)),
    )


def test_the_limit_spans_a_customers_orders(story):
    story(
        GOODS,
        ("no limit yet", sale("s", skus=["A", "B"]), 200),
        ("ann takes 1", buys("a", {"A": 1}), 201),
        ("a limit of 3", sale("s", limit_per_customer=3), 200),
        ("a guest", buys("b", {"A": 1}, customer=None), "customer_required"),
        ("one too many", buys("b", {"A": 1, "B": 2}), "limit_exceeded"),
        ("at the limit", buys("b", {"B": 2}), 201),
        ("nor by amending", amend("a", 1, {"A": 2}), "limit_exceeded"),
        ("bob has his own", buys("c", {"A": 3}, "bob"), 201),
        ("ann cancels 2", cancel("b"), 200),
        ("and may have them again", amend("a", 1, {"A": 3}), 200),
    )


def test_a_late_payment_meets_the_quota_and_the_limit_but_not_the_end(story):
    story(
        GOODS,
        ("a sale", sale("s", skus=["A"], quantity=3, limit_per_customer=1, ends_at=at(10)), 200),
        *((f"{name} holds", buys(name, {"A": 1}, name, hold_seconds=5), 201)
          for name in ("ann", "bob", "cy")),
        ("all expire", clock(5), None),
        ("ann buys again", buys("again", {"A": 1}), 201),
        ("dee buys", buys("dee", {"A": 1}, "dee"), 201),
        ("the sale ends", clock(10), None),
        ("ann is at her limit", confirm("ann"), "refund_due"),
        ("bob gets the last", confirm("bob"), 200, taken(3)),
        ("cy is too late", confirm("cy"), "refund_due",
         listed("refunds", {"order": "ann"}, {"order": "cy", "cause": "stock_gone"})),
    )
