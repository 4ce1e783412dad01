"""The `holdfast.stock.*` events, from the shop before and after a request."""


def is_low(shop, sku):
    threshold = shop.items[sku].low_stock_threshold
    return threshold is not None and shop.available(sku) <= threshold


def emit_stock_events(before, shop):
    for sku, levels in shop.levels.items():
        for warehouse, level in levels.items():
            old = before.peek(sku, warehouse)
            if level.on_hand < old.on_hand and level.unpromised < min(0, old.unpromised):
                shop.emit("stock.shortage", sku)
        if sku not in before.levels:
            continue
        if is_low(shop, sku) and not is_low(before, sku):
            shop.emit("stock.low", sku)
        if before.available(sku) > 0 >= shop.available(sku):
            shop.emit("stock.sold_out", sku)
        if before.available(sku) <= 0 < shop.available(sku):
            shop.emit("stock.back_in_stock", sku)
