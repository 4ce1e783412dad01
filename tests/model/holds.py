"""Placing orders, the waitlist, and deadlines."""

from datetime import timedelta

from model import allocation, views
from model.refusals import Objections, Refused, found
from model.repeats import is_repeat
from model.state import Line, Order

HOLD_MAX = timedelta(days=30)


def new_line(shop, sku, **fields):
    return Line(sku, shop.parts_of(sku) if sku in shop.items else [], **fields)


def all_open(order):
    return [(line, line.open) for line in order.lines if line.open]


def move_to(shop, order, state):
    order.state = state
    note_change(shop, order, state)


def note_change(shop, order, event):
    order.version += 1
    shop.emit(f"order.{event}", order.id)


def place(shop, body):
    if body["id"] in shop.orders and not shop.orders[body["id"]].lines:
        raise Refused("order_cancelled")
    if is_repeat(shop, "order", body):
        return 200, lambda: views.order(shop, body["id"])
    paid = "confirm" in body
    details = {key: body[key] for key in ("customer", "region", "metadata", "hold_seconds")
               if key in body}
    order = Order(body["id"], "confirmed" if paid else "reserved", shop.now, paid=paid,
                  lines=[new_line(shop, **line) for line in body["lines"]], **details)
    try:
        allocation.take(shop, order, all_open(order))
        order.expires_at = None if paid else shop.now + timedelta(seconds=order.hold_seconds)
    except Refused as refused:
        if "wait_seconds" not in body:
            raise
        if lasting := set(refused.fields_by_code) - {"out_of_stock", "sale_sold_out"}:
            raise Refused(*lasting)
        order.state = "waiting"
        order.expires_at = shop.now + timedelta(seconds=body["wait_seconds"])
    shop.orders[order.id] = order
    shop.emit(f"order.{order.state}", order.id)
    return 202 if order.state == "waiting" else 201, lambda: views.order(shop, order.id)


def serve_waitlist(shop):
    for order in shop.orders_in("waiting"):
        if order.expires_at <= shop.now:
            continue
        try:
            allocation.take(shop, order, all_open(order), sale_must_be_open=False)
        except Refused:
            continue
        order.expires_at = shop.now + timedelta(seconds=order.hold_seconds)
        move_to(shop, order, "reserved")


def expire(shop, order):
    for line, quantity in all_open(order):
        allocation.release(shop, order, line, quantity)
    move_to(shop, order, "expired")


def extend(shop, body, order_id):
    order = found(shop.orders, order_id)
    with Objections() as objections:
        objections.add("wrong_state", order.state != "reserved")
        objections.add("invalid_request", body["expires_at"] > order.created_at + HOLD_MAX)
    if body["expires_at"] > order.expires_at:
        order.expires_at = body["expires_at"]
        note_change(shop, order, "extended")
    return 200, lambda: views.order(shop, order_id)


def extend_all(shop, body):
    if not shop.now < body["expires_at"] <= shop.now + HOLD_MAX:
        raise Refused("invalid_request")
    for order in shop.orders_in("reserved"):
        order.expires_at = max(order.expires_at,
                               min(body["expires_at"], order.created_at + HOLD_MAX))
    shop.emit("holds.extended", "holds")
    return 200, {"expires_at": body["expires_at"]}
