"""Items, warehouses and sales."""

from model import views
from model.refusals import Objections
from model.state import Item, Sale, Warehouse


def merge(setting, body):
    for key, value in body.items():
        setattr(setting, key, getattr(type(setting), key) if value is None else value)


def set_item(shop, body, sku):
    item = shop.items.setdefault(sku, Item())
    decimals_before = item.decimals
    merge(item, body)
    counters = [counter for level in shop.levels.get(sku, {}).values()
                for counter in (level.on_hand, level.reserved, level.committed, level.damaged)]
    in_kit = any(component["sku"] == sku
                 for other in shop.items.values() for component in other.components or [])
    stock_settings = [item.safety_stock, item.backorder_limit, item.low_stock_threshold or 0]
    with Objections() as objections:
        objections.add("invalid_request", any(map(item.too_fine, stock_settings)))
        if item.decimals < decimals_before:
            objections.add("item_in_use", in_kit or any(map(item.too_fine, counters)))
        if item.components:
            objections.add("invalid_request", in_kit or item.decimals or any(stock_settings))
            objections.add("item_in_use", any(counters))
        for component in body.get("components") or []:
            inner = shop.items.get(component["sku"])
            if not objections.add("unknown_sku", inner is None):
                objections.add("invalid_request",
                               inner.components or inner.too_fine(component["quantity"]))
    shop.emit("item.changed", sku)
    return 200, views.item(shop, sku)


def set_warehouse(shop, body, name):
    merge(shop.warehouses.setdefault(name, Warehouse()), body)
    shop.emit("warehouse.changed", name)
    return 200, views.warehouse(shop, name)


def set_sale(shop, body, name):
    merge(shop.sales.setdefault(name, Sale()), body)
    shop.emit("sale.changed", name)
    return 200, views.sale(shop, name)
