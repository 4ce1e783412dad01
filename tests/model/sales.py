"""A sale's quota and limit, counted afresh from the orders each time."""

from collections import Counter


def units_in(orders, sale_id):
    return sum(line.kept for order in orders for line in order.lines if line.sale == sale_id)


def taken(shop, sale_id):
    return units_in(shop.orders_in("reserved", "confirmed", "shipped", "cancelled"), sale_id)


def check_open(shop, objections, line):
    sale = shop.sales.get(line.sale)
    objections.add("sale_closed", sale is None or line.sku not in sale.skus
                   or (sale.starts_at and shop.now < sale.starts_at)
                   or (sale.ends_at and shop.now >= sale.ends_at))


def check_room(shop, objections, order, growth):
    wanted = Counter()
    for line, quantity in growth:
        if line.sale in shop.sales:
            wanted[line.sale] += quantity
    for sale_id, quantity in wanted.items():
        sale = shop.sales[sale_id]
        if sale.quantity is not None:
            objections.add("sale_sold_out", taken(shop, sale_id) + quantity > sale.quantity)
        # A waiting order met the limit when it joined, and has counted towards it since.
        if sale.limit_per_customer is None or order.state == "waiting":
            continue
        if not objections.add("customer_required", order.customer is None):
            theirs = [other for other in shop.orders.values()
                      if other.customer == order.customer and other.state != "expired"]
            objections.add("limit_exceeded",
                           units_in(theirs, sale_id) + quantity > sale.limit_per_customer)
