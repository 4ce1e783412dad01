"""Everything that the model remembers, and the figures that follow from it."""

import pickle
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


def empty(kind):
    return field(default_factory=kind)


class Moment(NamedTuple):
    at: datetime
    given: bool  # By the caller, rather than taken from the clock.
    sequence: int  # Rises in the order of acceptance.

    def is_after(self, other):
        if self.given or other.given:
            return self.at > other.at
        return self.sequence > other.sequence


@dataclass
class Item:
    name: str = None
    tracked: bool = True
    paused: bool = False
    decimals: int = 0
    safety_stock: int = 0
    backorder_limit: int = 0
    low_stock_threshold: int = None
    components: list = None

    def too_fine(self, quantity):
        return quantity * 10 ** self.decimals % 1 != 0


@dataclass
class Warehouse:
    priority: int = 100
    regions: list = ()
    sellable: bool = True


@dataclass
class Sale:
    skus: list = None
    quantity: int = None
    starts_at: datetime = None
    ends_at: datetime = None
    limit_per_customer: int = None


@dataclass
class Level:
    on_hand: int = 0
    reserved: int = 0
    committed: int = 0
    damaged: int = 0
    on_hand_changes: list = empty(list)  # (occurred_at, delta), counts aside.
    committed_changes: list = empty(list)
    counted: Moment = None
    counted_net: bool = False
    last_seen: tuple = (0, 0)  # For emit_shortages.

    @property
    def unpromised(self):
        return self.on_hand - self.reserved - self.committed


@dataclass
class Allocation:
    warehouse: str
    open: int = 0
    shipped: int = 0
    returned: int = 0


@dataclass
class Part:
    """What one unit of an order line is made of: a kit's component, or the item itself."""

    sku: str
    per_unit: int
    tracked: bool
    allocations: list = empty(list)
    returned: int = 0
    shipped_after_return: Moment = None

    def allocation_in(self, warehouse):
        if all(allocation.warehouse != warehouse for allocation in self.allocations):
            self.allocations.append(Allocation(warehouse))
        return next(each for each in self.allocations if each.warehouse == warehouse)


@dataclass
class Line:
    sku: str
    parts: list
    warehouse: str = None
    sale: str = None
    quantity: int = 0
    shipped: int = 0
    cancelled: int = 0

    @property
    def is_kit(self):
        return self.parts[0].sku != self.sku

    @property
    def returned(self):
        if self.is_kit:
            return min(part.returned // part.per_unit for part in self.parts)
        return self.parts[0].returned

    @property
    def kept(self):
        return self.quantity - self.cancelled

    @property
    def open(self):
        return self.kept - self.shipped


@dataclass
class Order:
    id: str
    state: str
    created_at: datetime
    customer: str = None
    region: str = None
    metadata: dict = None
    hold_seconds: int = 900
    expires_at: datetime = None
    version: int = 1
    lines: list = empty(list)
    paid: bool = False
    payment: str = None
    cancelled_if_state: str = None

    def lines_of(self, sku):
        return [line for line in self.lines if line.sku == sku]

    def parts_with(self, sku):
        return [(line, part) for line in self.lines for part in line.parts if part.sku == sku]


@dataclass
class Deferrable:
    """An adjustment or a return."""

    kind: str
    body: dict
    occurred: Moment
    state: str = "pending"
    waited: bool = False
    frozen_by: str = None  # The warehouse whose thaw it waits for.
    set_aside: bool = False  # It came during the freeze that it waits on, so is dated at the thaw.
    sku_in_the_way: str = None
    forced: bool = False

    @property
    def takes_goods_out(self):
        return any(line.get("delta", 0) < 0 for line in self.body["lines"])

    @property
    def priority(self):
        if self.kind == "return":
            return 90
        return 100 if self.body["reason"] == "purchase" and not self.takes_goods_out else 80

    @property
    def sku(self):
        return self.sku_in_the_way or self.body["lines"][0]["sku"]


@dataclass
class Freeze:
    warehouse: str
    ends_at: datetime
    ended: bool = False


@dataclass
class Shop:
    now: datetime
    items: dict = empty(dict)
    warehouses: dict = empty(dict)
    sales: dict = empty(dict)
    levels: dict = empty(dict)  # By SKU, then by warehouse.
    orders: dict = empty(dict)
    refunds: dict = empty(dict)  # By order and payment.
    freezes: dict = empty(dict)
    counts: dict = empty(dict)
    deferrables: dict = empty(dict)  # By kind and id, oldest first.
    compensations: dict = empty(dict)  # The keys of those that waited, by a number from 1.
    meanings: dict = empty(dict)
    events: list = empty(list)
    moment_count: int = 0

    def emit(self, event_type, subject):
        self.events.append((event_type, subject))

    def moment(self, given):
        self.moment_count += 1
        return Moment(given or self.now, given is not None, self.moment_count)

    def level(self, sku, warehouse):
        """Creates the level if need be."""
        return self.levels.setdefault(sku, {}).setdefault(warehouse, Level())

    def peek(self, sku, warehouse):
        return self.levels.get(sku, {}).get(warehouse) or Level()

    def available_in(self, sku, warehouse):
        if warehouse not in self.levels.get(sku, {}) or not self.warehouses[warehouse].sellable:
            return 0
        return self.levels[sku][warehouse].unpromised - self.items[sku].safety_stock

    def available(self, sku):
        return sum(self.available_in(sku, warehouse) for warehouse in self.levels.get(sku, {}))

    def is_frozen(self, warehouse):
        return any(freeze.warehouse == warehouse and not freeze.ended
                   for freeze in self.freezes.values())

    def first_frozen(self, warehouses):
        return next(filter(self.is_frozen, warehouses), None)

    def orders_in(self, *states):
        return [order for order in self.orders.values() if order.state in states]

    def parts_of(self, sku):
        components = self.items[sku].components or [{"sku": sku, "quantity": 1}]
        return [Part(each["sku"], each["quantity"], self.items[each["sku"]].tracked)
                for each in components]

    def copy(self):
        # Several times faster than deepcopy.
        return pickle.loads(pickle.dumps(self))
