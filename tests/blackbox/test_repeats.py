"""A write with an id takes effect at most once, however often or late it is sent."""

import json

import pytest

from support.sample_shop import open_sample_shop, writes_with_ids
from support.shop import action, lines, order, setting


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in reversed(value)] if isinstance(value, list) else value


@pytest.mark.parametrize("kind", writes_with_ids())
def test_an_id_is_remembered_with_its_meaning_even_after_a_crash(server, shop, kind):
    open_sample_shop(shop)
    path, body = writes_with_ids()[kind]
    is_action = path.startswith("/v1/orders/")
    first = shop.post(path, body).expect(200 if is_action else 201)
    after_first = shop.snapshot()

    for _ in range(2):
        assert shop.post(path, body).expect(200) == first
        assert shop.post(path, json.dumps(reordered(body), indent=3).encode()).expect(200) == first
        shop.send(writes_with_ids(units=3)[kind]).refused("id_reused", 422)
        assert shop.snapshot() == after_first
        server.kill()
        server.start()
    assert shop.get(path.rsplit("/", 1)[0] if is_action else f"{path}/new").expect(200) == first


def test_each_kind_of_write_and_each_order_has_ids_of_its_own(shop):
    open_sample_shop(shop)
    writes = writes_with_ids(id="same")
    for kind in ("order", "adjustment", "return", "count", "transfer", "freeze"):
        shop.send(writes[kind]).expect(201)

    shop.given(writes["amend"], writes["ship"], action("same", "confirm", payment="same"))
    shop.given(action("same", "cancel", {"CUP": 1}, id="same"))
    assert shop.given(action("same", "ship", id="same"))["state"] == "shipped"


def test_defaults_and_other_spellings_mean_the_same_and_real_differences_do_not(shop):
    shop.receive({"7": 10})
    original = {"id": "1", "lines": lines({"7": 2}), "metadata": {"a": 1, "b": "é"}}
    shop.post("/v1/orders", original).expect(201)

    for change, status in [
        ({"id": 1}, 200),
        ({"hold_seconds": 900, "confirm": False}, 200),
        ({"customer": None, "region": None, "hold_seconds": None, "wait_seconds": None}, 200),
        ({"lines": lines({7: 2.0}, warehouse=None)}, 200),
        ({"lines": lines({"7": 1}) * 2}, 200),
        ({"metadata": {"b": "é", "a": 1}}, 200),
        ({"hold_seconds": 901}, 422),
        ({"confirm": True}, 422),
        ({"customer": "ann"}, 422),
        ({"region": "north"}, 422),
        ({"wait_seconds": 5}, 422),
        ({"metadata": {"a": 2, "b": "é"}}, 422),
        ({"lines": lines({"7": 2}, warehouse="main")}, 422),
        ({"lines": lines({"unknown": 2})}, 422),
    ]:
        escaped = json.dumps({**original, **change}, ensure_ascii=True).encode()
        assert shop.post("/v1/orders", escaped).status == status, change
    assert shop.available("7") == 8


def test_a_repeat_shows_the_order_as_it_is_now_and_skips_the_business_checks(shop):
    shop.receive({"MUG": 1})
    placing = order("o", {"MUG": 1})
    shop.given(placing, action("o", "cancel"), order("rival", {"MUG": 1}),
               setting("items", "MUG", paused=True))

    assert shop.send(placing).expect(200)["state"] == "cancelled"
    assert shop.counters("MUG") == (1, 1, 0)


def test_a_refusal_is_not_remembered(shop):
    shop.receive({"MUG": 1})
    shop.send(order("o", {"MUG": 2})).refused("out_of_stock")
    shop.get("/v1/orders/o").refused("not_found", 404)

    shop.receive({"MUG": 2})
    shop.send(order("o", {"MUG": 3})).expect(201)
