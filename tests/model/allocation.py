"""Taking stock for an order, and giving it back. `growth` is a list of (line, quantity)."""

from collections import Counter
from typing import NamedTuple

from model import levels, sales
from model.refusals import Objections
from model.state import Part


class Need(NamedTuple):
    part: Part
    quantity: int
    warehouse: str


def ranked_warehouses(shop, region):
    sellable = [(region not in warehouse.regions, warehouse.priority, name)
                for name, warehouse in shop.warehouses.items() if warehouse.sellable]
    return [name for _, _, name in sorted(sellable)]


def totals(needs, key):
    total = Counter()
    for need in needs:
        total[key(need)] += need.quantity
    return total


def is_covered(shop, sku, needs, ranked):
    item = shop.items[sku]
    wanted = totals([need for need in needs if need.part.sku == sku], lambda need: need.warehouse)
    unnamed = wanted.pop(None, 0)
    if not ranked or not set(wanted) <= set(ranked):
        return False
    left = {name: shop.available_in(sku, name) for name in shop.levels.get(sku, {})}
    # A level that the order would make brings its safety stock with it.
    for name, quantity in wanted.items():
        left[name] = left.get(name, -item.safety_stock) - quantity
    if unnamed > sum(max(0, units) for units in left.values()):
        left.setdefault(ranked[0], -item.safety_stock)
    lowest = min([sum(left.values()) - unnamed, *(left[name] for name in wanted)])
    return lowest >= -item.backorder_limit


def promise(shop, order, part, allocation, delta, occurred_at=None):
    allocation.open += delta
    level = shop.level(part.sku, allocation.warehouse)
    if order.paid:
        levels.change_committed(level, delta, occurred_at or shop.now)
    else:
        level.reserved += delta


def allocate(shop, order, needs, ranked):
    def hold(part, warehouse, quantity):
        if quantity > 0:
            promise(shop, order, part, part.allocation_in(warehouse), quantity)

    for part, quantity, warehouse in needs:
        if warehouse:
            hold(part, warehouse, quantity)
    unnamed = [need for need in needs if not need.warehouse]
    wanted = totals(unnamed, lambda need: need.part.sku)
    covering = [warehouse for warehouse in ranked
                if all(wanted[sku] <= shop.available_in(sku, warehouse) for sku in wanted)]
    for part, quantity, _ in unnamed:
        for warehouse in covering[:1] or ranked:
            share = max(0, min(quantity, shop.available_in(part.sku, warehouse)))
            hold(part, warehouse, share)
            quantity -= share
        hold(part, ranked[0], quantity)


def take(shop, order, growth, sale_must_be_open=True):
    """Holds all of `growth`, or refuses and changes nothing."""
    ranked = ranked_warehouses(shop, order.region)
    needs = [Need(part, part.per_unit * quantity, line.warehouse)
             for line, quantity in growth for part in line.parts if part.tracked]
    with Objections() as objections:
        for line, quantity in growth:
            if objections.add("unknown_sku", line.sku not in shop.items):
                continue
            objections.add("invalid_request", shop.items[line.sku].too_fine(quantity))
            objections.add("unknown_warehouse", line.warehouse not in (None, *shop.warehouses))
            objections.add("item_paused",
                           any(shop.items[each.sku].paused for each in (line, *line.parts)))
            if line.sale and sale_must_be_open:
                sales.check_open(shop, objections, line)
        sales.check_room(shop, objections, order, growth)
        short = {need.part.sku for need in needs
                 if not is_covered(shop, need.part.sku, needs, ranked)}
        objections.add("out_of_stock", short, shortfalls=[{"sku": sku} for sku in sorted(short)])
    allocate(shop, order, needs, ranked)


def release_part(shop, order, part, quantity, allocations, occurred_at=None):
    for allocation in allocations:
        share = min(quantity, allocation.open)
        if share:
            promise(shop, order, part, allocation, -share, occurred_at)
        quantity -= share
    part.allocations = [each for each in part.allocations if each.open or each.shipped]


def release(shop, order, line, quantity):
    for part in line.parts:
        release_part(shop, order, part, quantity * part.per_unit, reversed(part.allocations))


def spread(objections, asked, lines):
    """Shares the `asked` quantity out over the open units of `lines`, in their order."""
    shares, left = [], asked
    for line in lines:
        shares.append((line, min(left, line.open)))
        left -= shares[-1][1]
    objections.add("exceeds_order", left > 0)
    return [(line, share) for line, share in shares if share]
