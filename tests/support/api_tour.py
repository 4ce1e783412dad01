"""Calls every operation, and brings about every event and every business refusal.

Each request is well formed. Each part needs what those before it leave.
"""

from datetime import datetime, timezone

from support.clock import from_now, wait_until
from support.harness import Harness
from support.raw_http import RawConnection
from support.receiver import Receiver, Sink, add_webhook
from support.shop import (action, adjustment, batch, count, freeze, goods_back, ids, lines, order,
                          setting, transfer)

WHY = {"reason": "looked into"}


def refuses(shop, **writes_by_code):
    for code, write in writes_by_code.items():
        assert shop.send(write).body.get("code") == code, write


def repair(shop, server):
    server.shop.receive({"DRIFTED": 1})
    server.stop()
    with Harness(server.data / "store") as harness:
        harness.set_clock(datetime.now(timezone.utc))
        harness.plant("on_hand", "DRIFTED", 2)
    shop.point_at([server.start().url], server.key)
    write = "/v1/check/repair", {"plan": shop.show("check")["plan"], **WHY}
    shop.given(write)
    refuses(shop, stale_plan=write)
    shop.require_no_drift()


def stock(shop):
    shop.given(
        adjustment("delivery", {"MUG": 100, "CUP": 3, "PAUSED": 1}),
        setting("items", "CUP", name="Cup", low_stock_threshold=2, safety_stock=None),
        setting("items", "PAUSED", paused=True), setting("items", "TEA", decimals=2),
        setting("items", "POSTAGE", tracked=False),
        setting("items", "SET", components=lines({"MUG": 2})),
        setting("warehouses", "east", priority=200, regions=["EU"], sellable=True),
        count("stock-take", lines({"TEA": 2.5}, warehouse="main", expected_on_hand=0)),
        ("/v1/adjustments", {"id": "late", "reason": "found", "occurred_at": from_now(hours=-1),
                             "lines": lines({"TEA": 1}, "delta", warehouse="main")}),
        transfer("lorry", {"MUG": 10}, "main", "east"))
    refuses(shop, warehouse_required=adjustment("no", {"MUG": 1}),
            id_reused=adjustment("delivery", {"MUG": 1}),
            unknown_warehouse=freeze("no", "west"),
            kit_has_no_stock=adjustment("no", {"SET": 1}, "main"),
            out_of_stock=transfer("no", {"MUG": 11}, "east", "main"),
            stale_count=count("no", lines({"MUG": 1}, warehouse="east", expected_on_hand=0)),
            item_in_use=setting("items", "TEA", decimals=0))
    shop.get("/v1/availability", sku=["MUG", "SET", "POSTAGE", "UNKNOWN"]).expect(200)


def orders(shop):
    full = order("sold", lines({"MUG": 4}, warehouse="main", sale="spring") + lines({"SET": 1}),
                 customer="ann", region="EU", hold_seconds=60, metadata={"gift": [True]})
    shop.given(
        order("lapses", {"MUG": 1}, hold_seconds=1),
        setting("sales", "spring", skus=["MUG"], quantity=6, limit_per_customer=5,
                starts_at=from_now(hours=-1), ends_at=from_now(hours=1)),
        full, full, action("sold", "extend", expires_at=from_now(hours=1)),
        action("sold", "amend", {"MUG": 5}, id="a", expected_version=2),
        action("sold", "confirm", payment="p"), action("sold", "cancel", {"MUG": 1}, id="c"),
        action("sold", "ship", {"MUG": 1}, id="first"), action("sold", "ship", id="rest"),
        order("cups", {"CUP": 3}), order("waits", {"CUP": 1}, wait_seconds=600),
        adjustment("more-cups", {"CUP": 2}, "main"), adjustment("broken", {"CUP": -2}, "main"),
        action("never-came", "cancel"))
    shop.send(order("tried", {"MUG": 1}), dry_run=True).expect(201)
    on_sale = lines({"MUG": 3}, sale="spring")
    refuses(shop, out_of_stock=order("no", {"CUP": 1}), unknown_sku=order("no", {"UNKNOWN": 1}),
            item_paused=order("no", {"PAUSED": 1}), order_cancelled=order("never-came", {"MUG": 1}),
            sale_closed=order("no", lines({"MUG": 1}, sale="autumn")),
            customer_required=order("no", on_sale),
            limit_exceeded=order("no", on_sale, customer="ann"),
            sale_sold_out=order("no", on_sale, customer="bob"),
            stale_version=action("cups", "amend", {"CUP": 1}, id="a", expected_version=9),
            wrong_state=action("cups", "ship", id="s"),
            exceeds_order=action("cups", "cancel", {"CUP": 9}, id="c"),
            refund_due=action("sold", "confirm", payment="second"))
    (refund,) = shop.list("/v1/refunds", order="sold")
    shop.post(f"/v1/refunds/{refund['id']}/settle").expect(200)
    shop.send_batch([order("in-a-batch", {"MUG": 1}), setting("items", "MUG", name="Mug"),
                     order("no", {"CUP": 9})])
    shop.list("/v1/stock/MUG/holds", warehouse="main")


def returns(shop):
    def compensation_of(write):
        return shop.send(write).expect(202)["compensation"]

    shop.given(goods_back("came-back", lines({"MUG": 1}, condition="damaged"), order="sold"),
               order("unshipped", {"MUG": 1}, confirm=True),
               goods_back("fails", {"MUG": 1}, order="unshipped"), action("unshipped", "cancel"),
               freeze("aisle", "east"), adjustment("write-off", {"MUG": -5}, "east"))
    for verb in ["retry", "force", "discard"]:
        one = compensation_of(goods_back(verb, lines({"TEA": 1}, warehouse="east")))
        other = compensation_of(adjustment(verb, {"TEA": 1}, "east"))
        shop.post(f"/v1/compensations/{one}/{verb}", WHY).expect(200)
        shop.post(f"/v1/compensations/{verb}", {"ids": [other], **WHY}).expect(200)
    refuses(shop, inventory_locked=transfer("no", {"MUG": 1}, "east", "main"),
            exceeds_order=goods_back("no", {"MUG": 99}, order="sold"),
            not_found=goods_back("no", {"MUG": 1}, order="unknown"))
    shop.given(count("emptied", lines({"MUG": 0}, warehouse="east")), ("/v1/freezes/aisle/end", {}))
    wait_until(lambda: len(shop.list("/v1/compensations", state="failed")) == 2, "two failures")
    for id in ["sold", "force", "retry"]:
        shop.show("trace", id)


def back_office(shop):
    def send(id, sku, **fields):
        return shop.post("/api/inventory/compensate",
                         {"return_id": id, "items": [{"sku_id": sku, "qty": 1}], **fields})

    assert send("R1", "MUG", sign="unchecked").body["code"] == 200
    assert send("R2", 1001).body["code"] == 500
    send("R1", "CUP").expect(422)
    shop.post(f"/v1/compensations/{shop.show('returns', 'R2')['compensation']}/discard", WHY)
    send("R2", 1001).expect(409)


def migration(shop):
    goods = lines({"MUG": 2}, warehouse="main")
    shop.given(
        ("/v1/legacy/orders", {"id": "old", "state": "shipped", "lines": goods, "payment": "p"}),
        ("/v1/legacy/returns", {"id": "old", "state": "restocked", "order": "old", "lines": goods}),
        ("/v1/legacy/returns", {"id": "owed", "state": "pending", "lines": goods}))


def imports(shop, server):
    file = b"sku,quantity\nTEA,8\nSPOON,3\nFORK,\nKNIFE,-1\n"
    assert shop.post("/v1/imports", file, warehouse="main").expect(400)["bad_rows"]
    shop.post("/v1/imports", file, skip_bad_rows=True).refused("warehouse_required")
    shop.post("/v1/imports", b"sku,quantity\nFORK,\n").expect(200)
    for status in [201, 200]:
        done = shop.post("/v1/imports", file, warehouse="main", skip_bad_rows=True).expect(status)
    shop.post(f"/v1/imports/{done['id']}/end").expect(200)
    with RawConnection(server) as slow:
        slow.send(slow.post(("/v1/imports", file))[:-1])
        wait_until(lambda: shop.show("imports")["items"], "the import to be listed")


def keys(shop):
    create = "/v1/keys", {"id": "till", "role": "storefront"}
    rotate = "/v1/keys/till/rotate", {"grace_seconds": 60}
    shop.given(create, create, rotate, ("/v1/keys/till/revoke", WHY))
    refuses(shop, wrong_state=rotate)


def sinks(shop, receiver):
    # First, so that the sink gets no events but those made here.
    wait_until(lambda: shop.state("lapses") == "expired", "a hold to expire")
    receiver.answer = 422
    sink = add_webhook(shop, receiver, "hook", retries=1)
    shop.given_many(order(f"parked-{number}", {"MUG": 1}) for number in range(4))
    sink.wait_for_attempts(1, 1, 1, 1)
    wait_until(lambda: sink.do("resume").expect(200)["parked"] == 4, "events to be parked")
    receiver.answer = 204
    refuses(shop, wrong_state=(f"{sink.path}/remove", {}),
            cursor_lost=(f"{sink.path}/replay", {"cursor": "999999-0"}))
    parked = ids(sink.parked())
    for verb in ["retry", "discard"]:
        shop.given((f"/v1/parked/{parked.pop()}/{verb}", WHY),
                   (f"/v1/parked/{verb}", {"ids": [parked.pop()], **WHY}))
    sink.wait_for(delivered=2)
    sink.set(batch_size=10).expect(200)
    sink.do("replay", cursor="oldest").expect(200)
    receiver.wait_for_subjects("sold")
    sink.do("pause", **WHY).expect(200)


def other_kinds_of_sink(shop):
    deaf = Receiver()
    for kind, scheme, path in [("rabbitmq", "amqp", "shop"), ("redis", "redis", "0"),
                               ("clickhouse", "http", "shop"), ("mirror", "postgres", "shop")]:
        sink = Sink(shop, kind)
        sink.set(kind=kind, url=f"{scheme}://user:password@{deaf.address}/{path}").expect(200)
        sink.do("remove").expect(200)
    deaf.close()


def backup(shop):
    staged = shop.post("/v1/backup/start").expect(200)
    path = f"/v1/backup/{staged['id']}"
    assert shop.get(f"{path}/file", name=staged["files"][0]["name"], offset=0).status == 200
    shop.post(f"{path}/end").expect(200)


def reads(shop):
    shop.post("/v1/holds/extend", {"expires_at": from_now(hours=2)}).expect(200)
    states = {"refunds": "settled", "parked": "retried"}
    for kind in ("orders refunds stock adjustments counts transfers freezes items warehouses sales "
                 "returns compensations audit alerts sinks parked keys").split():
        first, *_ = shop.list(f"/v1/{kind}", state=states.get(kind))
        shop.show(kind, first.get("id") or first["sku"])
    for path in ["/v1/movements", "/v1/reports/returns", "/v1/reports/stock"]:
        assert shop.list(path, since=from_now(hours=-1))
    shop.get("/v1/orders", limit=1).expect(200)
    shop.events()
    shop.get("/v1/events", cursor="999999-0").refused("cursor_lost", 410)
    for path in ["/metrics", "/openapi.json", "/healthz", "/readyz"]:
        assert shop.get(path).status == 200


def limits(shop, unrecorded):
    unrecorded.send(batch(freeze(f"freeze-{number}", "east") for number in range(100)))
    unrecorded.send(batch(order(f"queued-{number}", {"CUP": 9}, wait_seconds=600)
                          for number in range(10_000)))
    refuses(shop, too_many=freeze("no", "east"),
            waitlist_full=order("no", {"CUP": 9}, wait_seconds=600))


def take_tour(shop, server, receiver):
    """The server must be new, with `main` as its warehouse for back offices."""
    repair(shop, server)
    for part in [stock, orders, returns, back_office, migration, keys, backup, other_kinds_of_sink]:
        part(shop)
    imports(shop, server)
    sinks(shop, receiver)
    reads(shop)
    limits(shop, server.shop)
