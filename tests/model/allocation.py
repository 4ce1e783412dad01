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


def short_skus(shop, needs, ranked):
    def backorder(sku):
        return shop.items[sku].backorder_limit if ranked else 0

    short = {sku for sku, wanted in totals(needs, lambda need: need.part.sku).items()
             if wanted > shop.available(sku) + backorder(sku)}
    named = totals([need for need in needs if need.warehouse],
                   lambda need: (need.part.sku, need.warehouse))
    return short | {sku for (sku, warehouse), wanted in named.items() if warehouse not in ranked
                    or wanted > shop.available_in(sku, warehouse) + backorder(sku)}


def promise(shop, order, part, allocation, delta):
    allocation.open += delta
    level = shop.level(part.sku, allocation.warehouse)
    if order.paid:
        levels.change_committed(level, delta, shop.now)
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
        short = short_skus(shop, needs, ranked)
        objections.add("out_of_stock", short, shortfalls=[{"sku": sku} for sku in sorted(short)])
    allocate(shop, order, needs, ranked)


def release_part(shop, order, part, quantity):
    for allocation in reversed(part.allocations):
        share = min(quantity, allocation.open)
        if share:
            promise(shop, order, part, allocation, -share)
        quantity -= share
    part.allocations = [each for each in part.allocations if each.open or each.shipped]


def release(shop, order, line, quantity):
    for part in line.parts:
        release_part(shop, order, part, quantity * part.per_unit)


def spread(objections, asked, lines):
    """Shares the `asked` quantity out over the open units of `lines`, in their order."""
    shares, left = [], asked
    for line in lines:
        shares.append((line, min(left, line.open)))
        left -= shares[-1][1]
    objections.add("exceeds_order", left > 0)
    return [(line, share) for line, share in shares if share]
