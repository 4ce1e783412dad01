"""Cancelling, amending and shipping an order."""

from model import allocation, holds, levels, returns, views
from model.refusals import Objections, Refused, found
from model.repeats import is_repeat
from model.state import Order

FINISHED = ("shipped", "cancelled", "expired")


def conclude(shop, order, event, unless_it_ends=None):
    """Records a change to the lines, which finishes the order if no units are left."""
    if holds.all_open(order):
        return holds.note_change(shop, order, event)
    end = "shipped" if any(line.shipped for line in order.lines) else "cancelled"
    if end != unless_it_ends:
        shop.emit(f"order.{event}", order.id)
    holds.move_to(shop, order, end)


def check_decimals(shop, objections, asked):
    item = shop.items.get(asked["sku"])
    objections.add("invalid_request", item is not None and item.too_fine(asked["quantity"]))


def keeps_what_came_back(order):
    """Not so if it has given up units that were forced back ahead of their shipment."""
    return all(part.returned <= line.kept * part.per_unit
               for line in order.lines for part in line.parts)


def cancel_units(shop, order, shares):
    for line, quantity in shares:
        allocation.release(shop, order, line, quantity)
        line.cancelled += quantity
    if not keeps_what_came_back(order):
        raise Refused("exceeds_order")
    conclude(shop, order, "lines_cancelled", unless_it_ends="cancelled")


def cancel(shop, body, order_id):
    if "lines" in body:
        return cancel_lines(shop, body, order_id)
    if order_id not in shop.orders:
        shop.orders[order_id] = Order(order_id, "cancelled", shop.now,
                                      cancelled_if_state=body.get("if_state"))
        shop.emit("order.cancelled", order_id)
        return 200, lambda: views.order(shop, order_id)
    order = shop.orders[order_id]
    if body.get("if_state", order.state) not in (order.state, order.cancelled_if_state):
        raise Refused("wrong_state")
    if order.state not in FINISHED:
        order.cancelled_if_state = body.get("if_state")
        cancel_units(shop, order, holds.all_open(order))
    return 200, lambda: views.order(shop, order_id)


def cancel_lines(shop, body, order_id):
    order = found(shop.orders, order_id)
    finished = order.state in FINISHED
    if is_repeat(shop, ("cancel", order_id), body, remember=not finished) or finished:
        return 200, lambda: views.order(shop, order_id)
    shares = []
    with Objections() as objections:
        objections.add("wrong_state", order.state == "waiting")
        for asked in body["lines"]:
            check_decimals(shop, objections, asked)
            shares += allocation.spread(objections, asked["quantity"],
                                        reversed(order.lines_of(asked["sku"])))
    cancel_units(shop, order, shares)
    return 200, lambda: views.order(shop, order_id)


def amend(shop, body, order_id):
    order = found(shop.orders, order_id)
    if is_repeat(shop, ("amend", order_id), body):
        return 200, lambda: views.order(shop, order_id)
    growth, changed = [], False
    with Objections() as objections:
        objections.add("stale_version", body["expected_version"] != order.version)
        objections.add("wrong_state", order.state not in ("reserved", "confirmed"))
        for asked in body["lines"]:
            check_decimals(shop, objections, asked)
            lines = order.lines_of(asked["sku"])
            more = asked["quantity"] - sum(line.kept for line in lines)
            changed |= more != 0
            if more > 0 and not lines:
                order.lines.append(holds.new_line(shop, asked["sku"]))
            if more > 0:
                growth.append((order.lines_of(asked["sku"])[0], more))
                continue
            for line, quantity in allocation.spread(objections, -more, reversed(lines)):
                allocation.release(shop, order, line, quantity)
                line.quantity -= quantity
        objections.add("exceeds_order", not keeps_what_came_back(order))
        growth.sort(key=lambda pair: order.lines.index(pair[0]))
        allocation.take(shop, order, growth)
    for line, quantity in growth:
        line.quantity += quantity
    if changed:
        conclude(shop, order, "amended")
    return 200, lambda: views.order(shop, order_id)


def ship_part(shop, objections, order, part, quantity, body):
    moment, named = shop.moment(body.get("occurred_at")), body.get("warehouse")
    if returns.claims(shop, returns.pending(shop), with_whole_kits=False)[order.id, part.sku]:
        part.shipped_after_return = moment

    def send_out(source, share, was_committed):
        objections.add("inventory_locked", shop.is_frozen(source.warehouse))
        level = shop.level(part.sku, source.warehouse)
        before = level.on_hand
        levels.change_on_hand(level, -share, moment, was_committed)
        objections.add("out_of_stock", level.on_hand < min(0, before))
        source.shipped += share
        return level

    for source in part.allocations:
        share = min(quantity, source.open)
        if share and named in (None, source.warehouse):
            levels.change_committed(send_out(source, share, True), -share, moment.at)
            source.open -= share
            quantity -= share
    if quantity and named:
        if named in shop.warehouses and not levels.count_saw(shop.peek(part.sku, named), moment):
            objections.add("out_of_stock", quantity > shop.available_in(part.sku, named))
        send_out(part.allocation_in(named), quantity, False)
        allocation.release_part(shop, order, part, quantity, part.allocations, moment.at)


def ship(shop, body, order_id):
    order = found(shop.orders, order_id)
    if is_repeat(shop, ("ship", order_id), body):
        return 200, lambda: views.order(shop, order_id)
    with Objections() as objections:
        objections.add("wrong_state", order.state != "confirmed")
        objections.add("unknown_warehouse", body.get("warehouse") not in (None, *shop.warehouses))
        shares = [] if "lines" in body else holds.all_open(order)
        for asked in body.get("lines", []):
            check_decimals(shop, objections, asked)
            shares += allocation.spread(objections, asked["quantity"], order.lines_of(asked["sku"]))
        objections.add("exceeds_order", not shares)
        for line, quantity in shares:
            line.shipped += quantity
            for part in line.parts:
                if part.tracked:
                    ship_part(shop, objections, order, part, quantity * part.per_unit, body)
    conclude(shop, order, "partly_shipped", unless_it_ends="shipped")
    return 200, lambda: views.order(shop, order_id)
