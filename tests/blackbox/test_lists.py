"""Every list, with each filter and with paging."""

import pytest

from support.clock import from_now, sleep_past
from support.shop import (action, adjustment, count, freeze, goods_back, ids, lines, order, setting,
                          transfer)

# Ids run against the alphabet, so that a list sorted by name cannot pass for oldest first.
HISTORY = [
    *(setting("warehouses", name) for name in ("main", "west", "East")),
    adjustment("a3", {"MUG": 20, "CUP": 20}, "main"),
    adjustment("a2", {"MUG": 5, "pot": 1}, "west"),
    setting("items", "KIT", components=lines({"MUG": 2})),
    *(setting("sales", name, skus=["MUG"]) for name in ("summer", "autumn", "été")),
    order("o7", {"MUG": 1}, customer="ann"),
    order("o6", {"CUP": 1}, customer="ann", confirm=True),
    order("o5", {"KIT": 1}, customer="anna"),
    order("o4", lines({"MUG": 1}, warehouse="west"), customer="bob", confirm=True),
    order("o3", {"MUG": 2, "CUP": 2}, customer="ann", confirm=True),
    order("o2", {"MUG": 1}),
    order("o1", {"CUP": 500}, wait_seconds=600),
    action("o3", "ship", id="s"),
    action("o2", "cancel"),
    goods_back("r3", {"MUG": 1}, order="o3"),
    goods_back("r2", {"CUP": 1}, order="o6"),
    goods_back("r1", lines({"CUP": 1}, order="o3")),
    count("c2", lines({"pot": 3}, warehouse="west")),
    count("c1", lines({"pot": 4}, warehouse="west")),
    transfer("t2", {"pot": 1}, "west", "main"),
    transfer("t1", {"pot": 1}, "west", "main"),
    freeze("f3", "west"),
    adjustment("a1", {"pot": 1}, "west"),
    adjustment("a0", {"pot": -50}, "west", reason="breakage"),
    ("/v1/freezes/f3/end", {}),
    freeze("f2", "East"),
    freeze("f1", "west"),
    adjustment("A", {"pot": 1}, "East"),
]

# The list, its filters, and what it must show.
OLDEST_FIRST = [
    ("orders", {}, "o7 o6 o5 o4 o3 o2 o1"),
    ("orders", {"customer": "ann"}, "o7 o6 o3"),
    ("orders", {"customer": "nobody"}, ""),
    ("orders", {"state": "waiting"}, "o1"),
    ("orders", {"state": "reserved"}, "o7 o5"),
    ("orders", {"state": "confirmed"}, "o6 o4"),
    ("orders", {"state": "shipped"}, "o3"),
    ("orders", {"state": "cancelled"}, "o2"),
    ("orders", {"sku": "MUG"}, "o7 o5 o4 o3 o2"),
    ("orders", {"sku": "KIT"}, "o5"),
    ("orders", {"customer": "ann", "sku": "CUP"}, "o6 o3"),
    ("orders", {"customer": "ann", "sku": "MUG", "state": "reserved"}, "o7"),
    ("stock/MUG/holds", {}, "o7 o5 o4"),
    ("stock/MUG/holds", {"warehouse": "west"}, "o4"),
    ("stock/CUP/holds", {}, "o6"),
    ("returns", {}, "r3 r2 r1"),
    ("returns", {"order": "o3"}, "r3 r1"),
    ("returns", {"state": "pending"}, "r2"),
    ("returns", {"order": "o6", "state": "restocked"}, ""),
    ("adjustments", {}, "a3 a2 a1 a0 A"),
    ("adjustments", {"state": "applied"}, "a3 a2 a1"),
    ("adjustments", {"state": "failed"}, "a0"),
    ("adjustments", {"state": "pending"}, "A"),
    ("freezes", {}, "f3 f2 f1"),
    ("freezes", {"warehouse": "west"}, "f3 f1"),
    ("freezes", {"state": "ended"}, "f3"),
    ("counts", {}, "c2 c1"),
    ("transfers", {}, "t2 t1"),
    ("compensations", {}, "r2 a1 a0 A"),
    ("compensations", {"state": "pending"}, "r2 A"),
    ("compensations", {"state": "failed"}, "a0"),
    ("compensations", {"kind": "return"}, "r2"),
    ("compensations", {"kind": "purchase", "state": "done"}, "a1"),
    ("compensations", {"reference": "a0"}, "a0"),
    ("movements", {"sku": "pot"}, "a2 c2 c1 t2 t2 t1 t1 a1"),
    ("movements", {"warehouse": "west"}, "a2 a2 o4 c2 c1 t2 t1 a1"),
    ("movements", {"kind": "return"}, "r3 r1"),
    ("movements", {"reference": "o2"}, "o2 o2"),
    ("movements", {"sku": "pot", "warehouse": "main", "kind": "transfer"}, "t2 t1"),
]
BY_NAME = [
    ("stock", {}, "CUP KIT MUG pot"),
    ("items", {}, "CUP KIT MUG pot"),
    ("warehouses", {}, "East main west"),
    ("sales", {}, "autumn summer été"),
]


def label(item):
    return item.get("reference") or item.get("id") or item["sku"]


def accepted_at(item):
    return item.get("created_at") or item["at"]


@pytest.fixture(scope="module")
def history(module_server):
    for write in HISTORY:
        module_server.shop.given(write)
        sleep_past(from_now())
    return module_server


@pytest.mark.parametrize("name, filters, expected", OLDEST_FIRST + BY_NAME, ids=str)
def test_a_list_shows_the_same_at_every_page_size(history, name, filters, expected):
    for limit in (1, 2, 1_000):
        items = history.shop.list(f"/v1/{name}", limit=limit, **filters)
        assert list(map(label, items)) == expected.split(), limit


@pytest.mark.parametrize("name, filters", [row[:2] for row in OLDEST_FIRST if row[2]], ids=str)
def test_since_is_inclusive_and_until_is_exclusive(history, name, filters):
    def listed(**period):
        return history.shop.list(f"/v1/{name}", limit=2, **filters, **period)

    items = listed()
    for time in ["2000-01-01T00:00:00.000Z", *map(accepted_at, items), from_now(days=1)]:
        assert listed(since=time) == [item for item in items if accepted_at(item) >= time]
        assert listed(until=time) == [item for item in items if accepted_at(item) < time]
        assert listed(since=time, until=time) == []


@pytest.mark.parametrize("name", "orders returns adjustments freezes counts transfers "
                         "compensations stock items warehouses sales".split())
def test_a_list_shows_each_thing_as_its_own_path_does(history, name):
    items = history.shop.list(f"/v1/{name}")

    assert items
    assert [history.shop.show(name, item.get("id") or item["sku"]) for item in items] == items


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_every_cursor_outlives_a_restart(history, ending):
    def first_page(name, filters):
        return history.shop.get(f"/v1/{name}", limit=1, **filters).expect(200)

    pages = [(name, filters, expected.split(), first_page(name, filters))
             for name, filters, expected in OLDEST_FIRST + BY_NAME if " " in expected]
    getattr(history, ending)()
    history.start()

    for name, filters, expected, page in pages:
        rest = history.shop.list(f"/v1/{name}", cursor=page["next_cursor"], **filters)
        assert list(map(label, page["items"] + rest)) == expected, (name, filters)


def test_paging_skips_nothing_while_the_list_changes(shop):
    shop.receive({"MUG": 100})
    shop.given_many(order(number, {"MUG": 1}) for number in range(6))
    page = shop.get("/v1/orders", state="reserved", limit=3).expect(200)
    shop.given(action("0", "cancel"), action("3", "cancel"), order(6, {"MUG": 1}))

    assert ids(shop.list("/v1/orders", state="reserved", cursor=page["next_cursor"])) == list("456")


def test_filters_follow_each_change_at_once(shop):
    shop.receive({"MUG": 5, "CUP": 5})
    for write, state, holds_mugs, holds_cups in [
        (order("o", {"MUG": 1}), "reserved", True, False),
        (action("o", "amend", {"CUP": 1}, id="a", expected_version=1), "reserved", True, True),
        (action("o", "confirm"), "confirmed", True, True),
        (action("o", "ship", {"MUG": 1}, id="s1"), "confirmed", False, True),
        (action("o", "ship", id="s2"), "shipped", False, False),
    ]:
        shop.given(write)
        assert [listed for listed in ("reserved", "confirmed", "shipped")
                if shop.list("/v1/orders", state=listed)] == [state]
        assert bool(shop.list("/v1/stock/MUG/holds")) == holds_mugs
        assert bool(shop.list("/v1/stock/CUP/holds")) == holds_cups


def test_a_page_of_large_items_stops_early_and_the_next_goes_on(shop):
    shop.receive({"MUG": 1_000, "CUP": 1_000})
    shop.given_many(order(number, {"MUG": 1, "CUP": 1}, metadata={"note": "x" * 4_080})
                    for number in range(1_000))

    assert len(shop.get("/v1/orders", limit=1_000).expect(200)["items"]) < 1_000
    assert ids(shop.list("/v1/orders")) == list(map(str, range(1_000)))
