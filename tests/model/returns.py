"""Putting returned goods back on the shelf."""

from collections import Counter

from model import levels
from model.refusals import Objections, found


def claims(shop, body):
    """The units of each component that a return takes back, by order and SKU."""
    total = Counter()
    for asked in body["lines"]:
        order = shop.orders.get(asked.get("order", body.get("order")))
        for sku, per_unit in components(order, asked["sku"]) if order else []:
            total[order.id, sku] += asked["quantity"] * per_unit
    return total


def components(order, sku):
    lines = order.lines_of(sku)
    return [(part.sku, part.per_unit) for part in lines[0].parts] if lines else [(sku, 1)]


def parts_with(order, sku, first_from=None):
    """(line, part) wherever the order has that component."""
    lines = sorted(order.lines, key=lambda line: line.sku != first_from)
    return [(line, part) for line in lines for part in line.parts if part.sku == sku]


def returnable(order, sku):
    return sum((line.quantity - line.cancelled) * part.per_unit - part.returned
               for line, part in parts_with(order, sku) if order.paid)


def take_back(order, line_sku, sku, quantity):
    """Marks shipped units as returned. Gives (warehouse, quantity) for those that are stocked,
    and how many have not been reported as shipped."""
    origins = []
    for line, part in parts_with(order, sku, first_from=line_sku):
        share = min(quantity, line.shipped * part.per_unit - part.returned)
        start, end = part.returned, part.returned + share
        for source in part.allocations:
            origins.append((source.warehouse, min(end, source.shipped) - max(start, 0)))
            start, end = start - source.shipped, end - source.shipped
        part.returned += share
        quantity -= share
    return [origin for origin in origins if origin[1] > 0], quantity


def check_within_orders(shop, objections, received):
    claimed = claims(shop, received.body)
    others = Counter()
    for other in shop.deferrables.values():
        if other is received:
            break
        if other.kind == "return" and other.state == "pending":
            others.update(claims(shop, other.body))
    for (order_id, sku), quantity in claimed.items():
        objections.add("exceeds_order",
                       quantity + others[order_id, sku] > returnable(shop.orders[order_id], sku))


def apply_return(shop, received, moment):
    """False if it must wait."""
    arrivals, must_wait = [], False
    with Objections() as objections:
        check_within_orders(shop, objections, received)
        for asked in received.body["lines"]:
            sku, quantity, named = asked["sku"], asked["quantity"], asked.get("warehouse")
            objections.add("unknown_warehouse", named not in (None, *shop.warehouses))
            objections.add("invalid_request",
                           sku in shop.items and shop.items[sku].too_fine(quantity))
            if order_id := asked.get("order", received.body.get("order")):
                order = found(shop.orders, order_id)
                for component, per_unit in components(order, sku):
                    origins, unshipped = take_back(order, sku, component, quantity * per_unit)
                    must_wait |= unshipped > 0
                    arrivals += [(component, named or origin, share, asked)
                                 for origin, share in origins]
                continue
            asked["warehouse"] = levels.warehouse_for(shop, named)
            if sku not in shop.items:
                must_wait = True
                continue
            arrivals += [(part.sku, asked["warehouse"], quantity * part.per_unit, asked)
                         for part in shop.parts_of(sku) if part.tracked]
    if any(shop.is_frozen(warehouse) for _, warehouse, _, _ in arrivals):
        received.was_frozen = must_wait = True
    for sku, warehouse, quantity, asked in arrivals:
        levels.receive(shop.level(sku, warehouse), quantity, asked.get("condition"), moment)
    return not must_wait
