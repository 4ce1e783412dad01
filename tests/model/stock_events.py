"""The `holdfast.stock.*` events."""


def is_low(shop, sku):
    threshold = shop.items[sku].low_stock_threshold
    return threshold is not None and shop.available(sku) <= threshold


def emit_shortages(shop):
    """For the changes since the last call. Each woken adjustment may raise its own."""
    for sku, levels in shop.levels.items():
        for level in levels.values():
            on_hand, unpromised = level.last_seen
            if level.on_hand < on_hand and level.unpromised < min(0, unpromised):
                shop.emit("stock.shortage", sku)
            level.last_seen = (level.on_hand, level.unpromised)


def emit_availability_events(before, shop):
    if any(shop.warehouses[name].sellable != was.sellable
           for name, was in before.warehouses.items()):
        return
    for sku in (sku for sku in before.levels if shop.items[sku].tracked):
        if is_low(shop, sku) and not is_low(before, sku):
            shop.emit("stock.low", sku)
        if before.available(sku) > 0 >= shop.available(sku):
            shop.emit("stock.sold_out", sku)
        if before.available(sku) <= 0 < shop.available(sku):
            shop.emit("stock.back_in_stock", sku)
