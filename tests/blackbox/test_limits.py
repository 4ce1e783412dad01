"""Each limit in docs/api.md, from both sides."""

from datetime import datetime, timedelta

import pytest

from support.client import encode
from support.clock import from_now
from support.shop import action, adjustment, batch, count, freeze, lines, order, setting

ACTIONS_MAX = 10_000


def names(size, prefix="S"):
    return [f"{prefix}{number}" for number in range(size)]


def one_of_each(size, prefix="S"):
    return dict.fromkeys(names(size, prefix), 1)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def mug_order(**fields):
    return order("o", {"MUG": 1}, **fields)


# The most, a write of a given size, and the field that one more is blamed on.
REQUEST_LIMITS = {
    "name bytes": (128, lambda size: order("x" * size, {"MUG": 1}), "id"),
    "name bytes, not letters": (64, lambda size: order("é" * size, {"MUG": 1}), "id"),
    "digits of an integer id": (128, lambda size: order(int("9" * size), {"MUG": 1}), "id"),
    "quantity": (10**9, lambda size: adjustment("a", {"MUG": size}), "lines[0].delta"),
    "summed quantity": (
        10**9, lambda size: order("o", lines({"FEE": size - 1}) + lines({"FEE": 1})), "lines[0]"),
    "decimals": (4, lambda size: order("o", {"TEA": float(f"1e-{size}")}), "lines[0].quantity"),
    "lines": (5_000, lambda size: order("o", one_of_each(size)), "lines"),
    "skus in a sale": (5_000, lambda size: setting("sales", "s", skus=names(size)), "skus"),
    "requests in a batch": (10_000, lambda size: batch([mug_order()] * size), "requests"),
    "depth": (32, lambda size: mug_order(metadata=nested(size - 1)), "metadata"),
    "metadata": (4_096, lambda size: mug_order(metadata={"a": "x" * (size - 8)}), "metadata"),
    "reason": (4_096, lambda size: adjustment("a", {"MUG": 1}, reason="x" * size), "reason"),
    "item name": (4_096, lambda size: setting("items", "MUG", name="x" * size), "name"),
    "regions": (300, lambda size: setting("warehouses", "main", regions=names(size)), "regions"),
    "components": (
        100, lambda size: setting("items", "KIT", components=lines(one_of_each(size))),
        "components"),
    "hold": (30 * 86_400, lambda size: mug_order(hold_seconds=size), "hold_seconds"),
}


@pytest.fixture(scope="module")
def stocked_shop(module_server):
    """Shared, so its tests only make dry runs."""
    shop = module_server.shop
    shop.given(setting("items", "TEA", decimals=4), setting("items", "FEE", tracked=False))
    shop.receive(one_of_each(5_000))
    shop.receive({"MUG": 1, "TEA": 1, "S5000": 1})
    return shop


@pytest.mark.parametrize("limit", REQUEST_LIMITS)
def test_the_size_of_a_request(stocked_shop, limit):
    most, write_of_size, field = REQUEST_LIMITS[limit]

    stocked_shop.send(write_of_size(most), dry_run="true").expect(200, 201)
    stocked_shop.send(write_of_size(most + 1), dry_run="true").invalid(field)


def test_bytes_in_a_body(stocked_shop):
    path, body = mug_order()

    stocked_shop.post(path, encode(body).ljust(2**24), dry_run="true").expect(201)
    stocked_shop.post(path, encode(body).ljust(2**24 + 1), dry_run="true").refused("too_large", 413)


def test_skus_in_an_availability_request(stocked_shop):
    items = stocked_shop.get("/v1/availability", sku=names(1_000)).expect(200)["items"]

    assert items == [{"sku": sku, "available": 1} for sku in names(1_000)]
    stocked_shop.get("/v1/availability", sku=names(1_001)).invalid("sku")


@pytest.mark.parametrize("path", ["/v1/stock", "/v1/movements"])
def test_items_on_a_page(stocked_shop, path):
    assert len(stocked_shop.get(path).expect(200)["items"]) == 100
    assert len(stocked_shop.get(path, limit=1_000).expect(200)["items"]) == 1_000
    stocked_shop.get(path, limit=1_001).invalid("limit")


def test_how_far_ahead_a_clients_clock_may_be(stocked_shop):
    def count_as_of(seconds):
        write = count("c", {"MUG": 1}, as_of=from_now(seconds=seconds))
        return stocked_shop.send(write, dry_run="true")

    count_as_of(59).expect(201)
    count_as_of(70).invalid("as_of")


def test_how_far_a_hold_may_be_extended(shop):
    shop.receive({"MUG": 1})
    created_at = datetime.fromisoformat(shop.given(mug_order())["created_at"])

    def extend(**duration):
        expires_at = (created_at + timedelta(**duration)).isoformat()
        return shop.send(action("o", "extend", expires_at=expires_at))

    extend(days=30).expect(200)
    extend(days=30, milliseconds=1).invalid("expires_at")


def test_units_on_hand(shop):
    shop.given_many(adjustment(id, {"MUG": 10**9}) for id in names(100))

    shop.send(adjustment("more", {"MUG": 1})).invalid("lines")
    assert shop.available("MUG") == 10**11


def test_warehouses(shop):
    shop.given_many(setting("warehouses", name) for name in names(1_000))

    shop.send(setting("warehouses", "more")).refused("too_many")
    shop.send(setting("warehouses", "S0", priority=1)).expect(200)


def test_open_freezes_of_a_warehouse(shop):
    shop.given_many([setting("warehouses", "main"), *map(freeze, names(100))])

    shop.send(freeze("more")).refused("too_many")
    shop.post("/v1/freezes/S0/end").expect(200)
    shop.send(freeze("more")).expect(201)


def test_components_of_all_an_orders_lines(shop):
    shop.receive({**dict.fromkeys(names(100), 1_000), "MUG": 1})
    kits = one_of_each(200, "KIT")
    shop.given_many(setting("items", kit, components=lines(one_of_each(100))) for kit in kits)

    shop.send(order("o", {**kits, "MUG": 1})).invalid("lines")
    shop.send(order("o", kits)).expect(201)


def test_lines_that_an_amendment_gives_an_order(shop):
    shop.receive(one_of_each(4_999))
    shop.receive({"MUG": 1, "CUP": 1})
    shop.given(order("o", one_of_each(4_999)))

    shop.send(action("o", "amend", {"MUG": 1}, id="a", expected_version=1)).expect(200)
    shop.send(action("o", "amend", {"CUP": 1}, id="b", expected_version=2)).invalid("lines")


def test_actions_on_one_order_and_a_whole_cancel_still_frees_it(shop):
    shop.receive({"MUG": 20_000})
    shop.given(order("o", {"MUG": 20_000}))
    shop.given_many(action("o", "cancel", {"MUG": 1}, id=id) for id in names(ACTIONS_MAX))

    shop.send(action("o", "cancel", {"MUG": 1}, id="more")).refused("too_many")
    shop.given(action("o", "cancel"))
    assert shop.available("MUG") == 20_000


def test_waiting_orders_for_one_sku_and_in_all(shop):
    def waiting(id, sku):
        return order(id, {sku: 1}, wait_seconds=600)

    shop.given(count("c", dict.fromkeys(names(11), 0)))
    for sku in names(10):
        shop.given_many(waiting(id, sku) for id in names(10_000, f"{sku}-"))
        shop.send(waiting("more", sku)).refused("waitlist_full")

    shop.send(waiting("more", "S10")).refused("waitlist_full")
    shop.given(action("S0-0", "cancel"))
    shop.send(waiting("more", "S10")).expect(202)


def test_extensions_of_all_holds(shop):
    def extension(minutes):
        return "/v1/holds/extend", {"expires_at": from_now(days=1, minutes=minutes)}

    shop.given_many(map(extension, range(1_000)))
    shop.send(extension(1_000)).refused("too_many")
