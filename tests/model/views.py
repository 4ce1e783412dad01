"""The documented fields of each reply."""

from dataclasses import asdict

from model import sales

COUNTERS = ("on_hand", "reserved", "committed", "damaged")
UNTRACKED_AVAILABLE = 10 ** 9


def stock(shop, sku):
    rows = [{"warehouse": name, "available": shop.available_in(sku, name),
             **{counter: getattr(level, counter) for counter in COUNTERS}}
            for name, level in sorted(shop.levels.get(sku, {}).items())]
    totals = {figure: sum(row[figure] for row in rows) for figure in COUNTERS}
    available = availability(shop, sku) if shop.items[sku].components else shop.available(sku)
    return {"sku": sku, **totals, "available": available, "warehouses": rows}


def availability(shop, sku):
    if sku not in shop.items:
        return 0
    if shop.items[sku].components:
        return min((max(0, shop.available(part.sku)) // part.per_unit
                    for part in shop.parts_of(sku) if part.tracked), default=UNTRACKED_AVAILABLE)
    return shop.available(sku) if shop.items[sku].tracked else UNTRACKED_AVAILABLE


def item(shop, sku):
    return {"sku": sku, **asdict(shop.items[sku])}


def warehouse(shop, name):
    settings = shop.warehouses[name]
    return {"id": name, **asdict(settings), "regions": list(settings.regions)}


def sale(shop, name):
    settings, taken = shop.sales[name], sales.taken(shop, name)
    left = None if settings.quantity is None else max(0, settings.quantity - taken)
    return {"id": name, **asdict(settings), "taken": taken, "left": left}


def freeze(shop, freeze_id):
    started = shop.freezes[freeze_id]
    return {"id": freeze_id, "warehouse": started.warehouse,
            "state": "ended" if started.ended else "active"}


def order_line(line):
    return {"sku": line.sku, "quantity": line.quantity, "shipped": line.shipped,
            "cancelled": line.cancelled, "returned": line.returned,
            "allocations": [{"sku": part.sku, "warehouse": each.warehouse,
                             "quantity": each.open + each.shipped}
                            for part in line.parts for each in part.allocations]}


def order(shop, order_id):
    placed = shop.orders[order_id]
    fields = ["id", "customer", "state", "version", "created_at", "metadata", "payment"]
    if placed.state in ("waiting", "reserved"):
        fields.append("expires_at")
    return {**{field: getattr(placed, field) for field in fields},
            "lines": [order_line(line) for line in placed.lines]}


def deferrable(shop, key):
    document = shop.deferrables[key]
    view = {"id": document.body["id"], "state": document.state}
    if document.kind == "return":
        view["unmatched"] = any("order" not in line | document.body
                                for line in document.body["lines"])
    return view


def compensation(shop, compensation_id):
    document = shop.deferrables[shop.compensations[compensation_id]]
    kind = "purchase" if document.body.get("reason") == "purchase" else document.kind
    state = document.state if document.state in ("pending", "failed", "discarded") else "done"
    return {"id": compensation_id, "kind": kind, "reference": document.body["id"], "state": state,
            "priority": document.priority, "forced": document.forced}
