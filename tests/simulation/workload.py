"""A seeded stream of requests, clock moves and restarts. It looks at the model to aim at things
that exist, and keeps stock scarce so that requests get in each other's way."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from model import sales
from model.server import DRY_RUN, route_of
from support.harness import START, Request

GOODS = ["A", "B", "C", "FLOUR"]
KITS = ["KIT", "SET"]
WAREHOUSES = ["main", "east", "west"]
SALES = ["flash", "spring"]
# Compensations that wait longer than this may give up, at times that the model cannot know.
CLOCK_END = START + timedelta(minutes=10)


class SetClock(NamedTuple):
    now: datetime


class Restart(NamedTuple):
    pass


class Workload:
    def __init__(self, seed, model):
        self.random = random.Random(seed)
        self.model = model
        self.sent = []
        self.id_count = 0
        # Runs differ in kind as well as in detail: with everything on, most orders are refused.
        self.warehouses = WAREHOUSES[:1 + seed % 3]
        weights = {
            self.place: 26, self.confirm: 11, self.cancel: 4, self.cancel_lines: 4, self.extend: 2,
            self.amend: 6, self.ship: 11, self.receive_return: 8, self.adjust: 12, self.count: 5,
            self.transfer: 3, self.freeze: 1, self.end_freeze: 1, self.set_item: 4,
            self.set_warehouse: 1.5, self.set_sale: 2, self.settle: 1, self.extend_all: 0.5,
            self.repeat: 8, self.reuse_id: 2, self.move_clock: 7, self.intervene: 4,
            Restart: 0.5}
        self.weights = {make: weight * self.pick([0.5, 1, 1, 2])
                        for make, weight in weights.items()}

    def steps(self, count):
        """Each step must reach the model before the next is drawn."""
        yield from self.opening()
        for _ in range(count):
            step = None
            while step is None:
                step = self.random.choices(list(self.weights), self.weights.values())[0]()
            if isinstance(step, Request):
                self.sent.append(step)
                if self.chance(0.06):
                    yield Request(step.target + DRY_RUN, step.body)
                    if self.chance(0.5):
                        continue
            yield step

    def opening(self):
        yield Request("/v1/items/FLOUR", {"decimals": 2})
        yield Request("/v1/items/POSTAGE", {"tracked": False})
        yield Request("/v1/adjustments", {"id": "opening", "reason": "purchase", "lines": [
            {"sku": sku, "delta": 12} for sku in GOODS]})
        for kit in KITS:
            yield Request(f"/v1/items/{kit}", {"components": self.components()})
        for name in self.warehouses[1:]:
            yield Request(f"/v1/warehouses/{name}", {"regions": [name]})
        for name in SALES:
            yield self.set_sale(name)

    @property
    def shop(self):
        return self.model.shop

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(list(choices))

    def some(self, **chance_and_value_by_field):
        return {field: value for field, (probability, value) in chance_and_value_by_field.items()
                if self.chance(probability)}

    def few(self, choices):
        choices = list(dict.fromkeys(choices))
        return self.random.sample(choices, min(len(choices), self.pick([1, 1, 1, 2, 2, 3])))

    def new_id(self):
        self.id_count += 1
        return f"n{self.id_count:04}"

    def skus(self, kit_chance=0.02):
        rare = [*(KITS if self.chance(kit_chance) else []),
                *(["POSTAGE"] if self.chance(0.2) else []),
                *([f"NEW{self.id_count // 60}"] if self.chance(0.25) else [])]
        return self.few(GOODS + rare)

    def warehouse(self):
        return "nowhere" if self.chance(0.03) else self.pick(self.warehouses)

    def quantity(self, sku, most=4):
        if sku == "FLOUR" or self.chance(0.005):
            return self.random.randint(1, most * 10) * Decimal("0.1")
        return self.random.randint(1, most)

    def time(self, earliest_seconds, latest_seconds):
        """Often right now, as ties are where the rules on time are finest."""
        offset_seconds = self.random.randint(earliest_seconds, latest_seconds)
        return self.shop.now + timedelta(seconds=0 if self.chance(0.2) else offset_seconds)

    def order(self, *states):
        """Usually a recent order in one of those states."""
        orders = self.shop.orders_in(*states) if self.chance(0.88) else self.shop.orders.values()
        return self.pick(list(orders)[-8:] or [None])

    def action(self, order, verb, body):
        return Request(f"/v1/orders/{'unknown' if self.chance(0.01) else order.id}/{verb}", body)

    def lines_from(self, order, most=2):
        skus = [line.sku for line in order.lines if self.chance(0.97)] or GOODS
        return [{"sku": sku, "quantity": self.quantity(sku, most)} for sku in self.few(skus)]

    def components(self):
        return [{"sku": sku, "quantity": self.quantity(sku, 2)}
                for sku in sorted(self.few([*GOODS, "POSTAGE"]))]

    def place(self):
        skus = self.skus(kit_chance=0.8)
        skus += self.few(skus) if self.chance(0.15) else []
        lines = [{"sku": sku, "quantity": self.quantity(sku), **self.some(
            warehouse=(0.12, self.warehouse()), sale=(0.22, self.pick(SALES)))} for sku in skus]
        manner = self.pick([{}, {}, {"confirm": True}, {"wait_seconds": self.pick(range(1, 60))}])
        return Request("/v1/orders", {"id": self.new_id(), "lines": lines, **manner, **self.some(
            customer=(0.85, self.pick(["ann", "bob", "cy"])),
            hold_seconds=(0.85, self.pick(range(1, 40))),
            region=(0.4, self.pick(WAREHOUSES)), metadata=(0.1, {"cart": self.id_count}))})

    def confirm(self):
        order = self.order(*self.pick([["reserved"], ["reserved"], ["expired", "reserved"]]))
        return order and self.action(order, "confirm", self.some(payment=(0.7, self.pick("pq"))))

    def cancel(self):
        if self.chance(0.1):
            return Request(f"/v1/orders/n{self.id_count + 1:04}/cancel", {})
        order = self.order("waiting", "reserved", "confirmed")
        return order and self.action(order, "cancel", self.some(
            if_state=(0.3, self.pick(["waiting", "reserved", "confirmed"]))))

    def cancel_lines(self):
        order = self.order("reserved", "confirmed")
        return order and self.action(
            order, "cancel", {"id": self.new_id(), "lines": self.lines_from(order)})

    def extend(self):
        order = self.order("reserved")
        too_late = timedelta(days=30 if self.chance(0.1) else 0)
        return order and self.action(order, "extend", {"expires_at": self.time(-5, 50) + too_late})

    def extend_all(self):
        return Request("/v1/holds/extend", {"expires_at": self.time(1, 30) + timedelta(seconds=1)})

    def amend(self):
        order = self.order("reserved", "confirmed")
        if order is None:
            return None
        skus = self.skus(0.8) if self.chance(0.3) else self.few(line.sku for line in order.lines)
        return self.action(order, "amend", {
            "id": self.new_id(), "expected_version": order.version + self.chance(0.07),
            "lines": [{"sku": sku, "quantity": 0 if self.chance(0.2) else self.quantity(sku, 5)}
                      for sku in skus or GOODS]})

    def ship(self):
        order = self.order("confirmed")
        return order and self.action(order, "ship", {"id": self.new_id(), **self.some(
            lines=(0.5, self.lines_from(order)), warehouse=(0.25, self.warehouse()),
            occurred_at=(0.3, self.time(-20, 0)))})

    def receive_return(self):
        order = self.order("shipped", self.pick(["shipped", "confirmed"]))
        body = {"id": self.new_id(), **self.some(occurred_at=(0.25, self.time(-20, 0)))}
        if order is None or self.chance(0.2):
            skus = self.skus(0.5) + [f"STRAY{self.id_count // 20}"] * self.chance(0.15)
            lines = [{"sku": sku, "quantity": self.quantity(sku, 2),
                      **self.some(warehouse=(0.9, self.warehouse()))} for sku in skus]
        else:
            parts = [part.sku for line in order.lines for part in line.parts]
            lines = self.lines_from(order)
            if parts and self.chance(0.25):
                lines = [{"sku": self.pick(parts), "quantity": 1}]
            for holder in lines if self.chance(0.2) else [body]:
                holder["order"] = "unknown" if self.chance(0.02) else order.id
            lines = [line | self.some(warehouse=(0.15, self.warehouse())) for line in lines]
        lines = [line | self.some(condition=(0.2, "damaged")) for line in lines]
        return Request("/v1/returns", body | {"lines": lines})

    def adjust(self):
        purchase = self.chance(0.7)
        lines = [{"sku": sku, "delta": self.quantity(sku, 9) * (1 if purchase else -1),
                  **self.some(warehouse=(0.95, self.warehouse()), condition=(0.08, "damaged"))}
                 for sku in self.skus()]
        return Request("/v1/adjustments", {
            "id": self.new_id(), "reason": "purchase" if purchase else "loss", "lines": lines,
            **self.some(occurred_at=(0.25, self.time(-20, 3)))})

    def count(self):
        lines = []
        for sku in self.skus():
            warehouse = self.warehouse()
            expected = max(0, self.shop.peek(sku, warehouse).on_hand) + self.chance(0.3)
            lines.append({"sku": sku, "quantity": self.quantity(sku, 14) * self.chance(0.9),
                          **self.some(warehouse=(0.95, warehouse),
                                      expected_on_hand=(0.2, expected))})
        return Request("/v1/counts", {"id": self.new_id(), "lines": lines, **self.some(
            as_of=(0.5, self.time(-20, 3)), basis=(0.3, "net_of_committed"))})

    def transfer(self):
        source, target = self.warehouse(), self.warehouse()
        return None if source == target else Request("/v1/transfers", {
            "id": self.new_id(), "from": source, "to": target,
            "lines": [{"sku": sku, "quantity": self.quantity(sku)} for sku in self.skus()]})

    def freeze(self):
        return Request("/v1/freezes", {"id": self.new_id(), "warehouse": self.warehouse(),
                                       "seconds": self.pick(range(1, 15))})

    def end_freeze(self):
        freeze_id = self.pick(list(self.shop.freezes)[-2:] or ["unknown"])
        return Request(f"/v1/freezes/{freeze_id}/end", {})

    def intervene(self):
        """Usually on what is pending or failed."""
        ids = [each for each, key in self.shop.compensations.items()
               if self.shop.deferrables[key].state in ("pending", "failed") or self.chance(0.1)]
        if not ids:
            return None
        verb = self.pick(["retry", "retry", "force", "force", "force", "discard"])
        ids = self.few(ids) + ["unknown"] * self.chance(0.04)
        if len(ids) == 1:
            return Request(f"/v1/compensations/{ids[0]}/{verb}", {"reason": "looked into"})
        return Request(f"/v1/compensations/{verb}", {"ids": ids, "reason": "looked into"})

    def set_item(self):
        paused = [sku for sku, item in self.shop.items.items() if item.paused]
        if paused:
            return Request(f"/v1/items/{paused[0]}", {"paused": self.pick([False, None])})
        sku, body = self.pick([
            (self.pick(KITS), {"components": self.components()}),
            (self.pick(GOODS + KITS), {"paused": True, "name": "Paused for a while"}),
            ("FLOUR", {"decimals": self.pick([0, 1, 2, 4])}),
            (self.pick(GOODS), {"tracked": self.chance(0.7)}),
            ("C", {"components": [{"sku": "A", "quantity": 1}]} if self.has_stock("C") else {}),
            *[(self.pick(GOODS), {setting: self.pick([None, 0, 1, 2, 3])})
              for setting in ["safety_stock", "backorder_limit", "low_stock_threshold"] * 2]])
        return Request(f"/v1/items/{sku}", body)

    def has_stock(self, sku):
        return any(level.on_hand for level in self.shop.levels[sku].values())

    def set_warehouse(self):
        return Request(f"/v1/warehouses/{self.pick(self.warehouses)}", self.some(
            priority=(0.6, self.pick([None, 1, 100, 200])), sellable=(0.7, self.chance(0.75)),
            regions=(0.4, self.pick([None, sorted(self.few(WAREHOUSES))]))))

    def set_sale(self, name=None):
        name = name or self.pick(SALES)
        taken = sales.taken(self.shop, name)
        return Request(f"/v1/sales/{name}", {
            "skus": sorted(self.random.sample(GOODS + KITS, self.pick([5, 6, 6]))),
            "starts_at": self.time(-9, 4) if self.chance(0.3) else None,
            "ends_at": self.time(5, 40) + timedelta(seconds=5) if self.chance(0.3) else None,
            **self.some(quantity=(0.8, self.pick([None, int(taken) + self.pick(range(9))])),
                        limit_per_customer=(0.6, self.pick([None, 3, 8])))})

    def settle(self):
        refund_ids = [refund["id"] for refund in self.shop.refunds.values()]
        return Request(f"/v1/refunds/{self.pick(refund_ids or ['unknown'])}/settle", {})

    def repeat(self):
        """An earlier request, in other words."""
        if not self.sent:
            return None
        latest_by_route = {route_of(request.target)[0]: request for request in self.sent[-200:]}
        target, body = self.pick(latest_by_route.values() if self.chance(0.5) else self.sent[-40:])
        body = dict(reversed(body.items()))
        if "lines" in body:
            body["lines"] = body["lines"][::-1]
        if target == "/v1/orders":
            body = {"hold_seconds": 900, "confirm": False, "customer": None} | body
        return Request(target, body)

    def reuse_id(self):
        earlier = [request for request in self.sent[-40:] if "lines" in request.body]
        if not earlier:
            return None
        target, body = self.pick(earlier)
        first, *others = body["lines"]
        amount = "delta" if "delta" in first else "quantity"
        return Request(target, body | {"lines": [first | {amount: first[amount] * 2}, *others]})

    def move_clock(self):
        """Often to a deadline, or to just short of one."""
        now = self.shop.now
        soon = [due for due, *_ in self.model.timers() if due < now + timedelta(seconds=10)]
        target = now + timedelta(milliseconds=self.pick([1, 250, 1000, 3000, 8000]))
        if soon and self.chance(0.4):
            target = self.pick(soon) - timedelta(milliseconds=self.pick([0, 1]))
        return SetClock(target) if target < CLOCK_END else None
