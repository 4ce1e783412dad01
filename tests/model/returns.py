"""Putting returned goods back on the shelf."""

from collections import Counter

from model import levels
from model.refusals import Objections, found
from model.state import Item


def order_id_of(body, asked):
    return asked.get("order", body.get("order"))


def decimals_in(quantity):
    return next(places for places in range(5) if not Item(decimals=places).too_fine(quantity))


def components(order, asked):
    """How many of which SKUs a returned line stands for."""
    own = order.lines_of(asked["sku"])
    per_unit = {part.sku: part.per_unit for part in own[0].parts} if own else {asked["sku"]: 1}
    return {sku: units * asked["quantity"] for sku, units in per_unit.items()}


def claims(shop, documents, with_whole_kits):
    claimed = Counter()
    for body, asked in ((each.body, line) for each in documents for line in each.body["lines"]):
        if order := shop.orders.get(order_id_of(body, asked)):
            whole = {asked["sku"]: asked["quantity"]} if with_whole_kits else {}
            claimed.update({(order.id, sku): quantity
                            for sku, quantity in (components(order, asked) | whole).items()})
    return claimed


def returnable(order, sku):
    kits = sum(line.kept - line.returned for line in order.lines_of(sku) if line.is_kit)
    units = sum(line.kept * part.per_unit - part.returned for line, part in order.parts_with(sku))
    return kits + units if order.paid else 0


def fits(shop, received, others, with_whole_kits):
    claimed = claims(shop, [received, *others], with_whole_kits)
    return all(claimed[order_id, sku] <= returnable(shop.orders[order_id], sku)
               for order_id, sku in claims(shop, [received], with_whole_kits))


def pending(shop):
    return [each for each in shop.deferrables.values()
            if each.kind == "return" and each.state == "pending"]


def fits_beside_pending(shop, received):
    return fits(shop, received, with_whole_kits=True,
                others=[each for each in pending(shop) if each is not received])


def is_paid_for(shop, received):
    """A new return must fit beside those pending. One that waits need only fit by itself."""
    if received.waited:
        return fits(shop, received, others=[], with_whole_kits=False)
    return fits_beside_pending(shop, received)


def take_from_part(line, part, most, unshipped_too):
    """Gives the units taken, and (warehouse, quantity) for those that left stock."""
    sent = (line.kept if unshipped_too else line.shipped) * part.per_unit
    left = taken = max(0, min(most, sent - part.returned))
    part.returned += taken
    origins = []
    for held in part.allocations:
        units = min(left, held.shipped + held.open * unshipped_too - held.returned)
        if units > 0:
            origins.append((held.warehouse, units))
            held.returned += units
            left -= units
    return taken, origins


def take_back(order, asked, forced):
    """Marks shipped units as returned, on the named SKU's own lines first, and then unshipped ones
    if forced. Gives (part, warehouse, quantity) for those that left stock, and the parts of any SKU
    of which too little had been shipped."""
    origins, unshipped = [], []
    for sku, left in components(order, asked).items():
        places = sorted(order.parts_with(sku), key=lambda pair: pair[0].sku != asked["sku"])
        if left > sum(line.shipped * part.per_unit - part.returned for line, part in places):
            unshipped += [part for _, part in places]
        for unshipped_too in (False, True) if forced else (False,):
            for line, part in places:
                taken, sources = take_from_part(line, part, left, unshipped_too)
                left -= taken
                origins += [(part, *source) for source in sources]
    return origins, unshipped


def date_of(part, received, moment):
    shipped = part.shipped_after_return
    return shipped if received.waited and shipped and shipped.is_after(moment) else moment


def apply_return(shop, received, moment, forced):
    """False if it must wait."""
    named_warehouses = [asked.get("warehouse") for asked in received.body["lines"]]
    if received.waited and not forced and (frozen := shop.first_frozen(named_warehouses)):
        received.frozen_by, received.sku_in_the_way = frozen, None
        return False
    arrivals, awaited, sources = [], [], []
    with Objections() as objections:
        objections.add("exceeds_order", not is_paid_for(shop, received))
        for asked in received.body["lines"]:
            sku, quantity, named = asked["sku"], asked["quantity"], asked.get("warehouse")
            objections.add("unknown_warehouse", named not in (None, *shop.warehouses))
            objections.add("invalid_request",
                           sku in shop.items and shop.items[sku].too_fine(quantity))
            if order_id := order_id_of(received.body, asked):
                origins, unshipped = take_back(found(shop.orders, order_id), asked, forced)
                awaited += [sku] if unshipped else []
                sources += [named or held.warehouse for part in unshipped
                            for held in part.allocations if held.open or held.shipped]
                arrivals += [(part.sku, named or origin, share, asked,
                              date_of(part, received, moment)) for part, origin, share in origins]
                continue
            asked["warehouse"] = levels.warehouse_for(shop, named)
            if sku not in shop.items and forced:
                shop.items[sku] = Item(decimals=decimals_in(quantity))
            if sku not in shop.items:
                awaited.append(sku)
                continue
            arrivals += [(part.sku, asked["warehouse"], quantity * part.per_unit, asked, moment)
                         for part in shop.parts_of(sku) if part.tracked]
    destinations = [asked.get("warehouse") for asked in received.body["lines"]]
    if not awaited or received.set_aside or not received.waited:
        destinations += [arrival[1] for arrival in arrivals] + sources
    received.frozen_by = shop.first_frozen(destinations)
    received.sku_in_the_way = awaited[0] if awaited and not received.frozen_by else None
    for sku, warehouse, quantity, asked, date in arrivals:
        levels.receive(shop.level(sku, warehouse), quantity, asked.get("condition"), date)
    return forced or not (awaited or received.frozen_by)
