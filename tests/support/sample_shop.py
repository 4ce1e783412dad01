"""A shop in mid-trade, and one valid write of every kind for it."""

from support.clock import from_now
from support.shop import (action, adjustment, count, freeze, goods_back, lines, order, setting,
                          transfer)

TOMORROW = from_now(days=1)


def open_sample_shop(shop):
    shop.given(
        *(setting("warehouses", name) for name in ("main", "spare", "frozen")),
        adjustment("opening", {"MUG": 100, "CUP": 100}, "main"),
        setting("items", "KIT", components=lines({"MUG": 2})),
        freeze("stock-take", "frozen"),
        order("held", {"MUG": 5, "CUP": 5}),
        order("paid", {"MUG": 5, "CUP": 5}, confirm=True),
        order("shipped", {"MUG": 5, "CUP": 5}, confirm=True),
        action("shipped", "ship", id="parcel"))
    return shop


def writes_with_ids(units=1, id="new"):
    """Writes that count once. Other `units` give each another meaning."""
    goods = {"MUG": units, "CUP": 2}
    return {
        "order": order(id, goods),
        "adjustment": adjustment(id, goods, "main"),
        "return": goods_back(id, goods, order="shipped"),
        "count": count(id, lines(goods, warehouse="spare")),
        "transfer": transfer(id, goods, "main", "spare"),
        "freeze": freeze(id, "spare", seconds=600 * units),
        "ship": action("paid", "ship", goods, id=id),
        "line cancel": action("held", "cancel", goods, id=id),
        "amend": action("held", "amend", goods, id=id, expected_version=1),
    }


def all_writes(id="new"):
    return {
        **writes_with_ids(id=id),
        "waiting order": order(id, {"MUG": 500}, wait_seconds=600),
        "waiting adjustment": adjustment(id, {"MUG": 1}, "frozen"),
        "confirm": action("held", "confirm", payment="card"),
        "cancel": action("held", "cancel"),
        "early cancel": action("unknown", "cancel"),
        "extend": action("held", "extend", expires_at=TOMORROW),
        "extend all": ("/v1/holds/extend", {"expires_at": TOMORROW}),
        "end freeze": ("/v1/freezes/stock-take/end", {}),
        "item": setting("items", "MUG", safety_stock=1),
        "warehouse": setting("warehouses", "main", sellable=False),
        "sale": setting("sales", id, skus=["MUG"]),
    }
