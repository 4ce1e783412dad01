"""Names, numbers, times and metadata come back exactly, wherever they appear."""

from decimal import Decimal

import pytest

from support.client import path_to
from support.shop import action, adjustment, ids, lines, order, setting

ODD_NAMES = ["a/b", "a b", "a+b", "100%", "%41", "?x=1&y#z", 'say "hi"', "back\\slash", "..",
             "null", "<b>'", "{}", "%s%n", "extend", "茶碗", "🍵", "\u00e9", "e\u0301",
             "a\u2028b", "é" * 64]


@pytest.fixture(scope="module")
def server(module_server):
    return module_server


@pytest.mark.parametrize("name", ODD_NAMES, ids=lambda name: ascii(name)[:20])
def test_an_odd_name_works_in_bodies_paths_queries_and_events(server, shop, name):
    cursor = shop.get("/v1/events", cursor="now").expect(200)["next_cursor"]
    shop.given(setting("warehouses", name), setting("sales", name, skus=[name]),
               adjustment(name, {name: 3}, name),
               order(name, lines({name: 1}, sale=name), customer=name))
    shop.given_many([action(name, "confirm", payment=name)])

    placed = shop.show("orders", name)
    assert [placed[field] for field in ("id", "customer", "payment")] == [name] * 3
    assert shop.counters(name, warehouse=name) == (3, 0, 1)
    assert shop.get("/v1/availability", sku=name).body["items"] == [{"sku": name, "available": 2}]
    assert ids(shop.list("/v1/orders", customer=name, sku=name)) == [name]
    assert ids(shop.list(path_to("stock", name, "holds"), warehouse=name)) == [name]
    assert len(shop.list("/v1/movements", sku=name, warehouse=name, reference=name)) == 3
    assert {event["subject"] for event in shop.events(cursor=cursor)} == {name}
    assert shop.send(order("greedy", {name: 3})).body["shortfalls"][0]["sku"] == name
    assert name in [item["sku"] for item in shop.list("/v1/stock", limit=1)]


def test_a_plus_is_a_space_in_a_query_and_itself_in_a_path(shop):
    shop.given(setting("items", "x+y", tracked=False))

    assert shop.get("/v1/items/x+y").expect(200)["sku"] == "x+y"
    assert shop.get("/v1/availability?sku=x+y&sku=x%2By").expect(200)["items"] == [
        {"sku": "x y", "available": 0}, {"sku": "x+y", "available": 10**9}]


@pytest.mark.parametrize("number", [0, -5, 2**53 + 1, 2**63, 2**64 + 1, 10**100 + 1],
                         ids=lambda number: str(number)[:21])
def test_an_integer_of_any_length_means_its_digits(shop, number):
    digits = str(number)
    shop.given(setting("items", digits, tracked=False))
    placed = shop.send(order(number, {number: 1}, customer=number)).expect(201)

    assert (placed["id"], placed["customer"], placed["lines"][0]["sku"]) == (digits,) * 3
    shop.send(order(digits, {digits: 1}, customer=digits)).expect(200)
    shop.given_many([order(number + 1, {number: 1})])
    assert shop.state(str(number + 1)) == "reserved"


@pytest.mark.parametrize("spelling", ["2.0", "2.00000000", "2e0", "0.2E+1", "200e-2",
                                      "0.0001", "999999999.9999", "1e9"])
def test_a_quantity_is_exact_in_any_json_spelling(shop, spelling):
    shop.given(setting("items", "WEIGHED", decimals=4, tracked=False))
    body = '{"id":"o","lines":[{"sku":"WEIGHED","quantity":%s}]}' % spelling
    (line,) = shop.post("/v1/orders", body.encode(), dry_run="true").expect(201)["lines"]

    assert line["quantity"] == Decimal(spelling)


@pytest.mark.parametrize("given, shown", [
    ("2020-02-29T23:59:59Z", "2020-02-29T23:59:59.000Z"),
    ("2020-01-01T01:30:00.5+05:30", "2019-12-31T20:00:00.500Z"),
    ("2020-01-01t00:00:00.123000000z", "2020-01-01T00:00:00.123Z"),
])
def test_a_time_is_shown_in_utc_with_milliseconds(shop, given, shown):
    shop.given(setting("sales", "timed", skus=["MUG"], starts_at=given))

    assert shop.show("sales", "timed")["starts_at"] == shown


def test_metadata_keeps_its_values_exactly(shop):
    metadata = {"id": 2**70 + 1, "note": 'line\n"two"\0 🍵', "": [None, True, {}, []], "tax": 0.1}
    shop.given(setting("items", "FEE", tracked=False), order("kept", {"FEE": 1}, metadata=metadata))

    assert shop.show("orders", "kept")["metadata"] == {**metadata, "tax": Decimal("0.1")}


def test_a_setting_keeps_omitted_fields_and_null_clears_one(shop):
    shop.given(setting("items", "SET", name="Mug", safety_stock=2, low_stock_threshold=5))
    item = shop.send(setting("items", "SET", safety_stock=None, name=None)).expect(200)

    assert (item["name"], item["safety_stock"], item["low_stock_threshold"]) == (None, 0, 5)
    assert shop.post("/v1/items/SET").expect(200) == item
