from rules.actions import (adjust, cancel, clock, confirm, count, dry_run, extend, extend_all, item,
                           order, paid_order, restart, settle_oldest_refund, ship)
from rules.checks import available, listed, raised, reply, shows, states, stock
from support.harness import at

GOODS = ("3 on hand", adjust({"A": 3}), 201)
THIRTY_DAYS = 30 * 24 * 3600


def test_a_hold_lasts_until_its_deadline(story):
    story(
        GOODS,
        ("no time", order("a", {"A": 1}, hold_seconds=0), "invalid_request"),
        ("too long", order("a", {"A": 1}, hold_seconds=THIRTY_DAYS + 1), "invalid_request"),
        ("the longest", order("a", {"A": 1}, hold_seconds=THIRTY_DAYS), 201),
        ("the default", order("b", {"A": 1}), 201, reply(expires_at=at(900), version=1)),
        ("paid", paid_order("c", {"A": 1}), 201, raised("order", "confirmed c")),
        ("just before", clock(899.999), None, available(A=0)),
        ("on time", clock(900), None, raised("order", "expired b"), available(A=1)),
        ("down past the deadline", clock(THIRTY_DAYS, run_timers=False), None),
        ("it starts", restart, None, raised("order", "expired a"), available(A=2)),
        ("and again", restart, None, raised("order"), states(c="confirmed")),
    )


def test_a_newcomer_gets_stock_that_expires_in_the_same_batch(story):
    story(
        GOODS,
        ("all held", order("a", {"A": 3}, hold_seconds=5), 201),
        ("the timers have not run", clock(5, run_timers=False), None),
        ("a newcomer", order("b", {"A": 3}), 201, raised("order", "expired a", "reserved b")),
    )


def test_extending_only_ever_lengthens_a_hold(story):
    story(
        GOODS,
        ("held until 10", order("a", {"A": 1}, hold_seconds=10), 201),
        ("the same time", extend("a", 10), 200, reply(version=1), raised("order")),
        ("later", extend("a", 20), 200, reply(version=2, expires_at=at(20))),
        ("earlier", extend("a", 15), 200, reply(version=2, expires_at=at(20))),
        ("the first deadline", clock(19.999), None, states(a="reserved")),
        ("the new one", clock(20), None, states(a="expired")),
        ("too late", extend("a", 30), "wrong_state"),
        ("another, made at 20", order("b", {"A": 1}), 201),
        ("too far", extend("b", THIRTY_DAYS + 20.001), "invalid_request"),
        ("the furthest", extend("b", THIRTY_DAYS + 20), 200),
    )


def test_extending_all_holds_covers_those_open_at_the_time(story):
    story(
        GOODS,
        ("short", order("a", {"A": 1}, hold_seconds=10), 201),
        ("long", order("b", {"A": 1}, hold_seconds=200), 201),
        ("all until 100", extend_all(100), 200, raised("holds", "extended holds"), raised("order"),
         shows("orders/a", expires_at=at(100), version=1), shows("orders/b", expires_at=at(200))),
        ("a later order", order("c", {"A": 1}, hold_seconds=10), 201, reply(expires_at=at(10))),
        ("it survives a restart", restart, None),
        ("just before", clock(99.999), None, states(a="reserved", c="expired")),
        ("on time", clock(100), None, states(a="expired")),
        ("up to 30 days from creation", extend_all(THIRTY_DAYS + 100), 200, states(a="expired"),
         shows("orders/b", expires_at=at(THIRTY_DAYS))),
    )


def test_a_payment_is_taken_once_and_a_second_is_refunded_once(story):
    refund = {"order": "a", "payment": "q", "cause": "second_payment"}
    story(
        GOODS,
        ("held", order("a", {"A": 2}), 201),
        ("paid without a name", confirm("a"), 200, stock("A", reserved=0, committed=2)),
        ("its name", confirm("a", "p"), 200, reply(payment="p", version=2), raised("order")),
        ("again", confirm("a", "p"), 200, stock("A", committed=2)),
        ("a dry run lists nothing", dry_run(confirm("a", "q")), "refund_due", listed("refunds")),
        ("another", confirm("a", "q"), "refund_due", raised("order", "refund_due a"),
         shows("orders/a", version=2)),
        ("again", confirm("a", "q"), "refund_due", raised("order"), listed("refunds", refund)),
        ("settled", settle_oldest_refund, 200, raised("order", "refund_settled a"),
         listed("refunds"), listed("refunds?state=settled", refund)),
        ("for good", confirm("a", "q"), "refund_due", listed("refunds")),
        ("shipped", ship("a"), 200),
        ("the first is still known", confirm("a", "p"), 200, reply(state="shipped")),
    )


def test_a_late_payment_takes_the_stock_again_if_it_can(story):
    story(
        GOODS,
        *((f"{name} holds", order(name, {"A": 1}, hold_seconds=5), 201) for name in "abc"),
        ("all expire", clock(5), None),
        ("still there", confirm("a", "p"), 200, reply(state="confirmed"), available(A=2)),
        ("the rest is sold", order("d", {"A": 2}), 201),
        ("gone", confirm("b", "p"), "refund_due", listed("refunds", {"cause": "stock_gone"})),
        ("it comes back", cancel("d"), 200),
        ("but that payment is refunded", confirm("b", "p"), "refund_due", available(A=2)),
        ("a new one may take it", confirm("b", "q"), 200, available(A=1)),
        ("a pause", item("A", paused=True), 200),
        ("stops a late payment", confirm("c", "p"), "refund_due"),
        ("so does a cancel", confirm("d", "p"), "refund_due",
         listed("refunds?order=d", {"cause": "order_cancelled"})),
    )


def test_large_holds_that_expire_together_take_several_batches_and_none_is_missed(harness):
    goods = {f"S{number}": 1 for number in range(1_000)}
    harness.request(*count({sku: 120 for sku in goods}))
    for number in range(120):
        assert harness.request(*order(str(number), goods, hold_seconds=5)).status == 201
    harness.set_clock(at(5))
    assert 0 < harness.get("/v1/stock/S0")["reserved"] < 120
    harness.run_timers()
    assert harness.get("/v1/stock/S0")["reserved"] == 0
