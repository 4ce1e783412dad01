"""Faults that shops have reported against other systems, one request at a time."""

from decimal import Decimal

import pytest

from support.clock import from_now, sleep_past, wait_until
from support.shop import action, count, goods_back, ids, lines, order, setting


def open_two_warehouses(shop, units_in_each):
    for warehouse in ("north", "south"):
        shop.given(setting("warehouses", warehouse))
        shop.receive({"MUG": units_in_each}, warehouse)


def test_a_sku_listed_twice_is_summed_before_it_is_checked(shop):
    shop.receive({"MUG": 1})
    refusal = shop.send(order("o", lines({"MUG": 1}) * 2)).refused("out_of_stock")

    assert refusal["shortfalls"] == [{"sku": "MUG", "wanted": 2, "available": 1}]
    assert shop.available("MUG") == 1


def test_singles_and_a_kit_in_one_order_draw_on_the_same_units(shop):
    shop.receive({"MUG": 10})
    shop.given(setting("items", "SIX", components=lines({"MUG": 6})))

    refusal = shop.send(order("o1", {"MUG": 5, "SIX": 1})).refused("out_of_stock")
    assert refusal["shortfalls"] == [{"sku": "MUG", "wanted": 11, "available": 10}]
    shop.send(order("o2", {"MUG": 4, "SIX": 1})).expect(201)
    assert shop.available("MUG") == 0


def test_a_count_below_what_is_held_reports_the_shortage_and_its_orders(shop):
    shop.receive({"MUG": 2, "CUP": 1})
    shop.given(order("o1", {"MUG": 1}), order("other", {"CUP": 1}), order("o2", {"MUG": 1}))
    shop.given(count("c", {"MUG": 0}))

    assert shop.available("MUG") == -2
    (event,) = shop.events("stock.shortage")
    assert (event["subject"], event["data"]["warehouse"], event["data"]["missing"]) == (
        "MUG", "main", 2)
    assert ids(shop.list("/v1/stock/MUG/holds")) == ["o1", "o2"]


def test_an_order_that_no_warehouse_covers_alone_is_split(shop):
    open_two_warehouses(shop, units_in_each=1)
    (line,) = shop.send(order("o", {"MUG": 2})).expect(201)["lines"]

    assert [(part["warehouse"], part["quantity"]) for part in line["allocations"]] == [
        ("north", 1), ("south", 1)]


def test_a_payment_after_expiry_takes_free_stock_again_or_is_refunded_once(shop):
    shop.receive({"FREE": 1, "GONE": 1})
    shop.given(order("lucky", {"FREE": 1}, hold_seconds=1),
               order("unlucky", {"GONE": 1}, hold_seconds=1))
    wait_until(lambda: shop.available("FREE") == shop.available("GONE") == 1, "the holds to expire")
    shop.given(order("rival", {"GONE": 1}))

    assert shop.send(action("lucky", "confirm", payment="p")).expect(200)["state"] == "confirmed"
    assert shop.counters("FREE") == (1, 0, 1)

    late_payment = action("unlucky", "confirm", payment="p")
    shop.send(late_payment).refused("refund_due")
    # The money may be on its way back already, so stock that comes free changes nothing.
    shop.given(action("rival", "cancel"))
    shop.send(late_payment).refused("refund_due")
    assert shop.subjects("order.refund_due") == ["unlucky"]
    assert [refund["cause"] for refund in shop.list("/v1/refunds")] == ["stock_gone"]
    assert shop.available("GONE") == 1


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_hold_that_runs_out_while_the_server_is_down_expires_once(server, shop, ending):
    shop.receive({"MUG": 3})
    hold = shop.given(order("o", {"MUG": 3}, hold_seconds=1))
    getattr(server, ending)()
    sleep_past(hold["expires_at"])

    for _ in range(2):
        server.start()
        assert shop.available("MUG") == 3
        assert shop.subjects("order.expired") == ["o"]
        server.kill()
    server.start()


def test_a_cancel_that_overtakes_its_order_blocks_it(shop):
    shop.receive({"MUG": 5})
    for _ in range(3):
        assert shop.send(action("o", "cancel")).expect(200)["state"] == "cancelled"

    shop.send(order("o", {"MUG": 1})).refused("order_cancelled")
    assert shop.counters("MUG") == (5, 0, 0)
    assert len(shop.list("/v1/movements")) == 1


def test_cancelling_a_partly_shipped_order_frees_only_the_rest(shop):
    shop.receive({"MUG": 10})
    shop.given(order("o", {"MUG": 8}, confirm=True), action("o", "ship", {"MUG": 5}, id="s"))
    (line,) = shop.given(action("o", "cancel"))["lines"]

    assert (line["shipped"], line["cancelled"]) == (5, 3)
    assert shop.counters("MUG") == (5, 0, 0)


def test_only_sellable_returns_go_on_sale_and_nothing_comes_back_twice(shop):
    shop.receive({"A": 1, "B": 1})
    shop.given(order("o", {"A": 1, "B": 1}, confirm=True), action("o", "ship", id="s"))
    parcel = lines({"A": 1}) + lines({"B": 1}, condition="damaged")
    assert shop.send(goods_back("r", parcel, order="o")).expect(201)["state"] == "restocked"

    for sku in "AB":
        shop.send(goods_back("again", {sku: 1}, order="o")).refused("exceeds_order")
    assert [(stock["available"], stock["damaged"]) for stock in shop.list("/v1/stock")] == [
        (1, 0), (0, 1)]


def test_amending_a_partly_shipped_order_moves_only_the_difference(shop):
    shop.receive({"MUG": 5})
    shop.given(order("o", {"MUG": 3}, confirm=True), action("o", "ship", {"MUG": 2}, id="s"))

    def amend_to(total):
        version = shop.show("orders", "o")["version"]
        return shop.send(action("o", "amend", {"MUG": total}, id=total, expected_version=version))

    amend_to(3).expect(200)
    assert shop.counters("MUG") == (3, 0, 1)
    amended = amend_to(4).expect(200)
    assert shop.counters("MUG") == (3, 0, 2)
    amend_to(6).refused("out_of_stock")
    assert shop.counters("MUG") == (3, 0, 2)
    assert shop.show("orders", "o") == amended


def test_shipping_from_another_warehouse_frees_the_first_promise(shop):
    open_two_warehouses(shop, units_in_each=2)
    shop.given(order("o", lines({"MUG": 2}, warehouse="north"), confirm=True))
    shop.given(action("o", "ship", id="s", warehouse="south"))

    assert shop.counters("MUG", "north") == (2, 0, 0)
    assert shop.counters("MUG", "south") == (0, 0, 0)


def test_an_erp_count_does_not_put_sold_units_back_on_sale(shop):
    shop.receive({"MUG": 2})
    shop.given(order("o", {"MUG": 2}, confirm=True), count("erp", {"MUG": 2}))

    assert shop.available("MUG") == 0
    shop.send(order("late", {"MUG": 1})).refused("out_of_stock")


def test_a_shipment_reported_after_the_count_that_saw_it_is_not_taken_off_again(shop):
    shop.given(count("opening", {"MUG": 10}, as_of=from_now(hours=-1)))
    shop.given(order("o", {"MUG": 3}, confirm=True))
    shop.given(count("stock-take", {"MUG": 7}, as_of=from_now(minutes=-1)))
    shop.given(action("o", "ship", id="s", occurred_at=from_now(minutes=-2)))

    assert shop.counters("MUG") == (7, 0, 0)
    (movement,) = shop.list("/v1/movements", kind="ship")
    assert movement["already_counted"] == -3


def test_a_form_saved_over_newer_stock_is_refused(shop):
    shop.receive({"MUG": 10})
    shop.given(order("o", {"MUG": 3}, confirm=True), action("o", "ship", id="s"))

    shop.send(count("form", lines({"MUG": 12}, expected_on_hand=10))).refused("stale_count")
    assert shop.available("MUG") == 7
    shop.send(count("form", lines({"MUG": 12}, expected_on_hand=7))).expect(201)
    assert shop.available("MUG") == 12


def test_skus_that_differ_by_a_leading_zero_or_by_case_stay_apart(shop):
    stock = {"017": 1, "17": 2, "a": 3, "A": 4}
    shop.receive(stock)

    assert {sku: shop.available(sku) for sku in stock} == stock
    assert len(shop.list("/v1/stock")) == 4


def test_fractions_add_up_exactly_and_whole_items_refuse_them(shop):
    shop.given(setting("items", "TEA", decimals=1))
    shop.receive({"TEA": 0.3, "MUG": 5})
    for number, left in enumerate(["0.2", "0.1", "0"]):
        shop.send(order(f"o{number}", {"TEA": 0.1})).expect(201)
        assert shop.available("TEA") == Decimal(left)

    shop.send(order("half", {"MUG": 1.5})).invalid("lines[0].quantity")
