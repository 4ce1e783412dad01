"""Faults that shops have reported against other systems, where requests arrive together."""

from support.shop import action, ids, lines, order, setting, statuses


def test_fifty_buyers_race_for_five_units_and_exactly_five_win(shop):
    shop.receive({"MUG": 5})
    replies = shop.race(order(f"o{buyer}", {"MUG": 1}) for buyer in range(50))

    assert statuses(replies) == {201: 5, 409: 45}
    winners = {reply.body["id"] for reply in replies if reply.status == 201}
    assert set(ids(shop.list("/v1/orders"))) == winners
    for reply in replies:
        if reply.status == 409:
            shortfalls = reply.refused("out_of_stock")["shortfalls"]
            assert shortfalls == [{"sku": "MUG", "wanted": 1, "available": 0}]
    assert shop.counters("MUG") == (5, 5, 0)


def test_an_order_that_cannot_succeed_never_makes_another_fail(shop):
    for attempt in range(20):
        a, b = f"A{attempt}", f"B{attempt}"
        shop.receive({a: 1, b: 2})
        doomed, modest = order(f"doomed{attempt}", {a: 1, b: 3}), order(f"ok{attempt}", {b: 2})
        direction = 1 if attempt % 2 else -1
        refusal, success = shop.race([doomed, modest][::direction])[::direction]

        refusal.refused("out_of_stock")
        success.expect(201)
        assert (shop.available(a), shop.available(b)) == (1, 0)
        assert len(shop.list("/v1/movements", sku=a)) == 1


def test_one_buyer_who_tries_twenty_times_at_once_gets_one_unit(shop):
    shop.receive({"MUG": 10})
    shop.given(setting("sales", "flash", skus=["MUG"], limit_per_customer=1))
    wanted = lines({"MUG": 1}, sale="flash")
    replies = shop.race(order(f"o{attempt}", wanted, customer="ann") for attempt in range(20))

    assert statuses(replies) == {201: 1, 409: 19}
    assert {reply.body.get("code") for reply in replies} == {None, "limit_exceeded"}
    assert shop.available("MUG") == 9


def test_a_payment_reported_many_times_at_once_commits_once(shop):
    shop.receive({"MUG": 5})
    shop.given(order("o", {"MUG": 2}))

    assert statuses(shop.race([action("o", "confirm", payment="p")] * 10)) == {200: 10}
    assert shop.counters("MUG") == (5, 0, 2)
    assert shop.subjects("order.confirmed") == ["o"]
    assert shop.list("/v1/refunds") == []


def test_orders_that_list_the_same_skus_in_opposite_order_all_succeed(shop):
    shop.receive({"A": 60, "B": 60})
    baskets = [{"A": 1, "B": 1}, {"B": 1, "A": 1}] * 30
    replies = shop.race(order(f"o{number}", basket) for number, basket in enumerate(baskets))

    assert statuses(replies) == {201: 60}
    assert (shop.available("A"), shop.available("B")) == (0, 0)


def test_one_order_sent_many_times_at_once_is_placed_once(shop):
    shop.receive({"MUG": 5})

    assert statuses(shop.race([order("o", {"MUG": 1})] * 20)) == {201: 1, 200: 19}
    assert shop.available("MUG") == 4


def test_a_payment_that_races_the_release_of_its_hold_is_kept_or_refunded(shop):
    shop.receive({"MUG": 20})
    for number in range(20):
        id = f"o{number}"
        shop.given(order(id, {"MUG": 1}))
        both = [action(id, "confirm", payment="p"), action(id, "cancel", if_state="reserved")]
        direction = 1 if number % 2 else -1
        payment, release = shop.race(both[::direction])[::direction]

        assert (shop.state(id), payment.body.get("code"), release.body.get("code")) in [
            ("confirmed", None, "wrong_state"), ("cancelled", "refund_due", None)]
    assert shop.counters("MUG") == (20, 0, 20 - len(shop.list("/v1/refunds")))
