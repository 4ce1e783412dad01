"""The model as a server: requests and the passing of time in, replies and events out."""

import re
from functools import partial

from model import changes, compensations, goods, holds, interventions, payments, settings, views
from model.refusals import Refused
from model.repeats import normalised
from model.state import Shop
from model.stock_events import emit_availability_events, emit_shortages

SETTINGS = {
    "/v1/items/{id}": settings.set_item,
    "/v1/warehouses/{id}": settings.set_warehouse,
    "/v1/sales/{id}": settings.set_sale,
}
COMMANDS = SETTINGS | {
    "/v1/adjustments": partial(compensations.submit, "adjustment"),
    "/v1/returns": partial(compensations.submit, "return"),
    "/v1/counts": goods.count,
    "/v1/transfers": goods.transfer,
    "/v1/freezes": goods.start_freeze,
    "/v1/freezes/{id}/end": goods.end_freeze,
    "/v1/orders": holds.place,
    "/v1/orders/{id}/extend": holds.extend,
    "/v1/holds/extend": holds.extend_all,
    "/v1/orders/{id}/confirm": payments.confirm,
    "/v1/refunds/{id}/settle": payments.settle,
    "/v1/orders/{id}/cancel": changes.cancel,
    "/v1/orders/{id}/amend": changes.amend,
    "/v1/orders/{id}/ship": changes.ship,
    **{f"/v1/compensations/{path}{verb}": partial(command, verb)
       for path, command in [("", interventions.in_bulk), ("{id}/", interventions.singly)]
       for verb in ("retry", "force", "discard")},
}
DRY_RUN = "?dry_run=true"


def route_of(target):
    """The key in COMMANDS, and the names in the path."""
    for route in COMMANDS:
        if match := re.fullmatch(route.replace("{id}", "([^/]+)"), target.removesuffix(DRY_RUN)):
            return route, match.groups()
    raise KeyError(target)


class ModelServer:
    def __init__(self, now):
        self.shop = Shop(now)

    def post(self, target, body):
        """Every (status, body) that the docs allow in reply."""
        route, names = route_of(target)
        shop = self.shop.copy()
        try:
            status, reply = COMMANDS[route](
                shop, body if route in SETTINGS else normalised(body), *names)
        except Refused as refused:
            return [(problem["status"], problem) for problem in refused.bodies()]
        self._follow_through(shop)
        if not target.endswith(DRY_RUN):
            self.shop = shop
        # Some replies are drawn up last, as they show what the request woke.
        return [(status, reply() if callable(reply) else reply)]

    def set_clock(self, now):
        self.shop.now = now
        while due := [timer for timer in self.timers() if timer[0] <= now]:
            _, kind, name = min(due)
            shop = self.shop.copy()
            if kind == "order":
                holds.expire(shop, shop.orders[name])
            else:
                goods.end_freeze(shop, {}, name)
            self._follow_through(shop)
            self.shop = shop

    def name_refund(self, order_id, payment, refund_id):
        """The server chooses the ids of refunds."""
        self.shop.refunds[order_id, payment].setdefault("id", refund_id)

    def new_events(self):
        events, self.shop.events = self.shop.events, []
        return events

    def lists(self):
        """What each list should hold."""
        shop = self.shop
        lists = {
            "/v1/orders": [views.order(shop, order_id) for order_id in shop.orders],
            "/v1/stock": [views.stock(shop, sku) for sku in sorted(shop.items)],
            "/v1/items": [views.item(shop, sku) for sku in sorted(shop.items)],
            "/v1/warehouses": [views.warehouse(shop, name) for name in sorted(shop.warehouses)],
            "/v1/sales": [views.sale(shop, name) for name in sorted(shop.sales)],
            "/v1/counts": list(shop.counts.values()),
            "/v1/freezes": [views.freeze(shop, freeze_id) for freeze_id in shop.freezes],
            "/v1/compensations": [views.compensation(shop, each) for each in shop.compensations],
        }
        for kind in ("adjustment", "return"):
            lists[f"/v1/{kind}s"] = [views.deferrable(shop, key)
                                     for key in shop.deferrables if key[0] == kind]
        for state in ("due", "settled"):
            lists[f"/v1/refunds?state={state}"] = [
                refund for refund in shop.refunds.values() if refund["state"] == state]
        for state in ("waiting", "reserved", "confirmed", "shipped", "cancelled", "expired"):
            lists[f"/v1/orders?state={state}"] = [{"id": each.id} for each in shop.orders_in(state)]
        for sku in shop.levels:
            lists[f"/v1/stock/{sku}/holds"] = [
                {"id": order.id} for order in shop.orders.values()
                if any(held.open for _, part in order.parts_with(sku) for held in part.allocations)]
        return lists

    def timers(self):
        return [(order.expires_at, "order", order.id)
                for order in self.shop.orders_in("waiting", "reserved")] + [
            (freeze.ends_at, "freeze", name)
            for name, freeze in self.shop.freezes.items() if not freeze.ended]

    def _follow_through(self, shop):
        emit_shortages(shop)
        compensations.wake(shop)
        holds.serve_waitlist(shop)
        emit_shortages(shop)
        emit_availability_events(self.shop, shop)
