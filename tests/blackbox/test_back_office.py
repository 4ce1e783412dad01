"""`POST /api/inventory/compensate`, which older back offices call."""

from hashlib import md5

import pytest

from support.clock import wait_until
from support.shop import freeze, goods_back, new_id, setting, statuses

ROUTE = "/api/inventory/compensate"
DONE = b'{"code":200,"data":{"compensated":true,"retry_count":0}}'
LOCKED = b'{"code":500,"error":"INVENTORY_LOCKED","retry_after":60}'
SECRET = "a secret for tests"


def compensate(return_id="R1", qty=1, sku_id=1001, **fields):
    return ROUTE, {"return_id": return_id, "items": [{"sku_id": sku_id, "qty": qty}], **fields}


def sign_of(return_id):
    return md5((return_id + SECRET).encode()).hexdigest()


def answer(reply):
    assert (reply.status, reply.headers["Content-Type"]) == (200, "application/json"), reply
    return reply.content


def error_of(reply):
    assert list(reply.body) == ["code", "error", "message"] and reply.body["message"]
    assert reply.body["code"] == reply.status
    return reply.status, reply.body["error"]


def stocked(server):
    server.shop.receive({"1001": 5})
    return server.shop


@pytest.fixture
def shop(server):
    return stocked(server)


@pytest.fixture
def signing_server(deployment):
    server = deployment.add()
    server.variables["HOLDFAST_COMPENSATE_SECRET"] = SECRET
    stocked(server.start())
    return server


def test_the_documented_request_restocks_as_a_return_with_no_order(shop):
    body = b'{"return_id":"R20230001","items":[{"sku_id":1001,"qty":1}],"sign":"..."}'

    assert answer(shop.post(ROUTE, body)) == DONE
    assert shop.available("1001") == 6
    received = shop.show("returns", "R20230001")
    assert (received["state"], received["unmatched"]) == ("restocked", True)


def test_repeats_count_once_across_a_race_and_a_restart(server, shop):
    replies = shop.race([compensate()] * 20)
    server.restart()

    assert statuses(replies) == {200: 20} and {answer(reply) for reply in replies} == {DONE}
    assert answer(shop.send(compensate(sku_id="1001", sign="another"))) == DONE
    assert error_of(shop.send(compensate(qty=2))) == (422, "ID_REUSED")
    assert shop.available("1001") == 6


def test_one_id_is_one_return_through_either_route(shop):
    shop.given(compensate("R1"), goods_back("R2", {"1001": 1}))

    shop.send(goods_back("R1", {"1001": 1})).expect(200)
    shop.send(goods_back("R1", {"1001": 2})).refused("id_reused", 422)
    assert answer(shop.send(compensate("R2"))) == DONE
    assert shop.available("1001") == 7


def test_it_waits_for_a_thaw_and_a_repeat_learns_the_result(shop):
    shop.given(freeze("f"))
    assert [answer(shop.send(compensate())) for _ in range(2)] == [LOCKED, LOCKED]
    assert shop.available("1001") == 5
    shop.post("/v1/freezes/f/end").expect(200)

    assert answer(shop.send(compensate())) == DONE
    assert shop.available("1001") == 6


def test_retry_count_is_the_compensations_attempts(shop):
    assert answer(shop.send(compensate(sku_id=7))) == LOCKED
    (waiting,) = shop.list("/v1/compensations")
    for _ in range(2):
        shop.post(f"/v1/compensations/{waiting['id']}/retry", {"reason": "now"}).expect(200)
    shop.receive({"7": 1})

    assert shop.send(compensate(sku_id=7)).body["data"] == {"compensated": True, "retry_count": 2}
    assert shop.show("compensations", waiting["id"])["attempts"] == 2


def test_a_failed_or_discarded_one_is_409_and_restocks_nothing(deployment):
    shop = deployment.start(first_retry=1, retries=1).shop
    assert shop.send(compensate(sku_id=7)).body["error"] == "INVENTORY_LOCKED"
    (failed,) = wait_until(lambda: shop.list("/v1/compensations", state="failed"), "it to fail")
    assert error_of(shop.send(compensate(sku_id=7))) == (409, "COMPENSATION_FAILED")

    shop.given((f"/v1/compensations/{failed['id']}/discard", {"reason": "no such SKU"}))
    shop.receive({"7": 1})
    assert error_of(shop.send(compensate(sku_id=7))) == (409, "COMPENSATION_DISCARDED")
    assert shop.available("7") == 1


def test_items_apply_together(shop):
    items = [{"sku_id": 1001, "qty": 1}, {"sku_id": 7, "qty": 2}, {"sku_id": "1001", "qty": 3}]
    assert answer(shop.send(compensate(items=items))) == LOCKED
    assert shop.available("1001") == 5
    shop.receive({"7": 1})

    assert (shop.available("1001"), shop.available("7")) == (9, 3)


def test_a_dry_run_keeps_nothing(shop):
    before = shop.snapshot()

    assert answer(shop.send(compensate(), dry_run="true")) == DONE
    assert shop.snapshot() == before


@pytest.mark.parametrize("options, most", [({}, 1_000), ({"compensate_max_qty": 3}, 3)])
def test_qty_is_from_1_to_the_most_allowed(deployment, options, most):
    shop = stocked(deployment.start(**options))

    for qty in (0, -1, most + 1):
        assert error_of(shop.send(compensate(qty=qty))) == (400, "INVALID_REQUEST")
    for qty in (1, most):
        assert answer(shop.send(compensate(new_id(), qty))) == DONE
    assert shop.available("1001") == 5 + 1 + most


def test_lines_for_one_sku_are_summed_before_qty_is_checked(shop):
    reply = shop.send(compensate(items=[{"sku_id": 1001, "qty": 600}] * 2))

    assert error_of(reply) == (400, "INVALID_REQUEST")


@pytest.mark.parametrize("body, named", [
    (b"{", "body"), ({}, "return_id"), (compensate(items=[])[1], "items"),
    (compensate(qty=1.5)[1], "qty"), (compensate(qty="1")[1], "qty"),
    (compensate(sku_id="")[1], "sku_id"), (compensate(colour="red")[1], "colour")])
def test_bad_input_is_named_in_the_routes_own_form(module_server, body, named):
    reply = module_server.shop.post(ROUTE, body)

    assert error_of(reply) == (400, "INVALID_REQUEST")
    assert named in reply.body["message"]


def test_with_a_secret_only_the_right_sign_restocks_or_learns_a_result(signing_server):
    shop, sign = signing_server.shop, sign_of("R1")
    for available in (5, 6):
        for wrong in (None, "", sign[:-1], sign + "0", sign_of("R2"), md5(b"R1").hexdigest()):
            assert error_of(shop.send(compensate(sign=wrong))) == (403, "INVALID_SIGN")
        assert shop.available("1001") == available
        assert answer(shop.send(compensate(sign=sign))) == DONE
    assert answer(shop.send(compensate(sign=sign.upper()))) == DONE
    assert SECRET not in signing_server.log_text()


def test_the_sign_never_stands_in_for_the_key(signing_server):
    for key in (None, sign_of("R1"), SECRET):
        with signing_server.client(key) as client:
            client.send(compensate(sign=sign_of("R1"))).refused("unauthorized", 401)

    assert signing_server.shop.available("1001") == 5


def test_several_warehouses_need_one_to_be_named(server):
    shop = server.shop
    shop.given(setting("warehouses", "east"), setting("warehouses", "west"))
    shop.receive({"1001": 5}, "east")
    assert error_of(shop.send(compensate())) == (409, "WAREHOUSE_REQUIRED")

    server.options["compensate_warehouse"] = "north"
    server.restart()
    assert error_of(shop.send(compensate())) == (409, "UNKNOWN_WAREHOUSE")

    server.options["compensate_warehouse"] = "west"
    server.restart()
    assert answer(shop.send(compensate())) == DONE
    assert shop.counters("1001", "west") == (1, 0, 0)


def test_a_repeat_is_recognised_after_a_warehouse_is_added_and_named(server, shop):
    shop.given(compensate(), setting("warehouses", "west"))
    server.options["compensate_warehouse"] = "main"
    server.restart()

    assert answer(shop.send(compensate())) == DONE
    assert shop.available("1001") == 6


def test_it_cannot_go_in_a_batch(shop):
    assert shop.send_batch([compensate()])[0]["status"] == 400
    assert shop.available("1001") == 5
