"""Money that was taken for nothing stays listed until someone settles it."""

import pytest

from support.shop import action, ids, order, statuses


@pytest.fixture(autouse=True)
def one_order_is_paid_and_one_dropped(shop):
    shop.receive({"MUG": 5})
    shop.given(order("paid", {"MUG": 1}), action("paid", "confirm", payment="first"),
               order("dropped", {"MUG": 1}), action("dropped", "cancel"))


def pay_in_vain(shop, order_id, payment):
    return shop.send(action(order_id, "confirm", payment=payment)).refused("refund_due")["refund"]


def test_each_needless_payment_is_listed_once_with_its_cause(server, shop):
    payments = [("paid", "second"), ("dropped", "late"), ("paid", "third")]
    refund_ids = [pay_in_vain(shop, *payment) for payment in payments]
    server.kill()
    server.start()

    assert [pay_in_vain(shop, *payment) for payment in payments] == refund_ids
    refunds = shop.list("/v1/refunds", limit=1)
    assert [(r["order"], r["payment"], r["cause"], r["state"]) for r in refunds] == [
        ("paid", "second", "second_payment", "due"),
        ("dropped", "late", "order_cancelled", "due"),
        ("paid", "third", "second_payment", "due")]
    assert [event["data"] for event in shop.events("order.refund_due")] == refunds
    assert ids(shop.list("/v1/refunds", order="paid")) == refund_ids[::2]
    assert shop.show("orders", "paid")["payment"] == "first"
    assert shop.counters("MUG") == (5, 0, 1)


def test_a_settled_refund_leaves_the_list_and_never_returns_to_it(shop):
    refund = pay_in_vain(shop, "dropped", "late")
    settling = f"/v1/refunds/{refund}/settle"
    shop.post(settling, dry_run="true").expect(200)
    assert shop.show("refunds", refund)["state"] == "due"
    for _ in range(2):
        assert shop.post(settling).expect(200)["state"] == "settled"

    assert pay_in_vain(shop, "dropped", "late") == refund
    assert shop.list("/v1/refunds") == []
    assert ids(shop.list("/v1/refunds", state="settled")) == [refund]
    assert shop.subjects("order.refund_settled") == ["dropped"]
    shop.post("/v1/refunds/unknown/settle").refused("not_found", 404)


def test_of_different_payments_at_once_one_is_kept_and_the_rest_refunded(shop):
    shop.given(order("o", {"MUG": 1}))
    payments = [f"p{number}" for number in range(10)]

    assert statuses(shop.race(action("o", "confirm", payment=p) for p in payments)) == {
        200: 1, 409: 9}
    refunded = [refund["payment"] for refund in shop.list("/v1/refunds")]
    assert sorted([shop.show("orders", "o")["payment"], *refunded]) == payments


def test_the_first_name_given_to_a_nameless_payment_is_not_a_second_payment(shop):
    shop.given(order("o", {"MUG": 1}, confirm=True))

    assert shop.send(action("o", "confirm", payment="p")).expect(200)["payment"] == "p"
    shop.send(action("o", "confirm")).expect(200)
    pay_in_vain(shop, "o", "q")
