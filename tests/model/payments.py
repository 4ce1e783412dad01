"""Payments, and the refunds for those that cannot be taken."""

from model import allocation, holds, levels, views
from model.refusals import Refused, found


def refund_due(shop, order, payment, cause):
    """Unlike other refusals this one is kept, so it is a reply and not an exception."""
    if (order.id, payment) not in shop.refunds:
        shop.refunds[order.id, payment] = {
            "order": order.id, "payment": payment, "cause": cause, "state": "due"}
        shop.emit("order.refund_due", order.id)
    return 409, {"code": "refund_due"}


def commit_reserved(shop, order):
    for part in (part for line in order.lines for part in line.parts):
        for held in part.allocations:
            level = shop.level(part.sku, held.warehouse)
            level.reserved -= held.open
            levels.change_committed(level, held.open, shop.now)


def confirm(shop, body, order_id):
    order, payment = found(shop.orders, order_id), body.get("payment")
    if (order_id, payment) in shop.refunds and not (order.paid and payment is None):
        return refund_due(shop, order, payment, cause=None)
    if order.paid and payment in (None, order.payment):
        return 200, lambda: views.order(shop, order_id)
    if order.state == "waiting":
        raise Refused("wrong_state")
    if order.state == "cancelled":
        return refund_due(shop, order, payment, "order_cancelled")
    if order.payment:
        return refund_due(shop, order, payment, "second_payment")
    if order.paid:
        order.payment = payment
        return 200, lambda: views.order(shop, order_id)
    if order.state == "expired":
        try:
            allocation.take(shop, order, holds.all_open(order), sale_must_be_open=False)
        except Refused:
            return refund_due(shop, order, payment, "stock_gone")
    commit_reserved(shop, order)
    order.paid, order.payment, order.expires_at = True, payment, None
    holds.move_to(shop, order, "confirmed")
    return 200, lambda: views.order(shop, order_id)


def settle(shop, _body, refund_id):
    refund = found({refund.get("id"): refund for refund in shop.refunds.values()}, refund_id)
    if refund["state"] == "due":
        refund["state"] = "settled"
        shop.emit("order.refund_settled", refund["order"])
    return 200, dict(refund)
