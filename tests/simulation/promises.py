"""The promises, checked on what the server says alone, so that a mistake shared with the model
cannot hide a broken one. `before` and `after` are stock figures by SKU."""

from collections import Counter

from model.server import DRY_RUN, route_of
from model.views import COUNTERS

TAKES_STOCK = {"/v1/orders", "/v1/orders/{id}/amend", "/v1/orders/{id}/confirm"}


def check_no_oversell(request, before, after, backorder_limits):
    if route_of(request.target)[0] in TAKES_STOCK:
        for sku, stock in before.items():
            floor = min(stock["available"], -backorder_limits[sku])
            assert after[sku]["available"] >= floor, f"{sku} is oversold: {stock} -> {after[sku]}"


def check_no_false_sell_out(request, response, before):
    if route_of(request.target)[0] != "/v1/orders" or response.body.get("code") != "out_of_stock":
        return
    assert response.body["shortfalls"]
    for shortfall in response.body["shortfalls"]:
        levels = before.get(shortfall["sku"], {"warehouses": []})["warehouses"]
        available = sum(level["available"] for level in levels
                        if shortfall.get("warehouse") in (None, level["warehouse"]))
        assert shortfall["wanted"] > available, f"{shortfall} with {levels}"


def check_no_trace(request, response, before, after, events):
    """Refusals, dry runs and repeats of a create."""
    refused = response.status >= 400 and response.body["code"] != "refund_due"
    repeated = response.status == 200 and "id" in request.body and request.target.count("/") == 2
    if refused or repeated or request.target.endswith(DRY_RUN):
        assert (after, events) == (before, [])


def check_no_drift(server):
    levels = {(stock["sku"], level["warehouse"]): {counter: level[counter] for counter in COUNTERS}
              for stock in server.list_all("/v1/stock") for level in stock["warehouses"]}
    zeros = dict.fromkeys(COUNTERS, 0)
    moved = dict.fromkeys(levels, zeros)
    for movement in server.list_all("/v1/movements"):
        key = (movement["sku"], movement["warehouse"])
        assert movement["before"] == moved[key], movement
        moved[key] = movement["after"]
    assert moved == levels

    held = Counter()
    for order in server.list_all("/v1/orders?state=reserved"):
        for allocation in (each for line in order["lines"] for each in line["allocations"]):
            held[allocation["sku"], allocation["warehouse"]] += allocation["quantity"]
    assert held == Counter({key: level["reserved"] for key, level in levels.items()})

    waiting = server.list_all("/v1/compensations?state=pending")
    assert [each["id"] for each in server.list_all("/v1/returns?state=pending")] == [
        each["reference"] for each in waiting if each["kind"] == "return"]

    report = server.get("/v1/check")
    assert report["ok"] and not report["findings"], report
