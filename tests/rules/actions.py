"""Actions for a story's rows. Lines are `{sku: quantity}`, or a list made with `line`. Where the
story gives no id, a new one is made up."""

import itertools
from datetime import datetime, timedelta

from model.server import DRY_RUN
from support.harness import Request, at

_ids = (f"id{number}" for number in itertools.count())


def new_id():
    return next(_ids)


def line(sku, quantity, **fields):
    return {"sku": sku, "quantity": quantity, **fields}


def as_lines(lines, **fields):
    if isinstance(lines, dict):
        lines = [line(sku, quantity) for sku, quantity in lines.items()]
    return [fields | each for each in lines]


def write(path, lines=None, **fields):
    return Request(f"/v1/{path}",
                   {"id": new_id(), "lines": lines and as_lines(lines), **fields})


def post(path, **fields):
    return Request(f"/v1/{path}", fields)


def dry_run(request):
    return Request(request.target + DRY_RUN, request.body)


def batch(requests):
    return post("batch", requests=[{"path": target, "body": body} for target, body in requests])


def item(sku, **fields):
    return post(f"items/{sku}", **fields)


def kit(sku, **components):
    return item(sku, components=as_lines(components))


def warehouse(name, **fields):
    return post(f"warehouses/{name}", **fields)


def sale(name, **fields):
    return post(f"sales/{name}", **fields)


def adjust(deltas, warehouse=None, condition=None, **fields):
    lines = [{"sku": sku, "delta": delta, "warehouse": warehouse, "condition": condition}
             for sku, delta in deltas.items()]
    reason = "purchase" if min(deltas.values()) > 0 else "loss"
    return write("adjustments", lines, reason=reason, **fields)


def count(lines, **fields):
    return write("counts", lines, **fields)


def transfer(lines, source, target):
    return write("transfers", lines, **{"from": source, "to": target})


def freeze(freeze_id, seconds, warehouse="main"):
    return post("freezes", id=freeze_id, warehouse=warehouse, seconds=seconds)


def order(order_id, lines, sale=None, **fields):
    return write("orders", as_lines(lines, sale=sale), id=order_id, **fields)


def paid_order(order_id, lines, **fields):
    return order(order_id, lines, confirm=True, **fields)


def waiting_order(order_id, lines, wait_seconds=600, **fields):
    return order(order_id, lines, wait_seconds=wait_seconds, **fields)


def confirm(order_id, payment=None):
    return post(f"orders/{order_id}/confirm", payment=payment)


def cancel(order_id, **fields):
    return post(f"orders/{order_id}/cancel", **fields)


def cancel_lines(order_id, lines, **fields):
    return write(f"orders/{order_id}/cancel", lines, **fields)


def extend(order_id, seconds):
    return post(f"orders/{order_id}/extend", expires_at=at(seconds))


def extend_all(seconds):
    return post("holds/extend", expires_at=at(seconds))


def amend(order_id, version, lines, **fields):
    return write(f"orders/{order_id}/amend", lines, expected_version=version, **fields)


def ship(order_id, lines=None, **fields):
    return write(f"orders/{order_id}/ship", lines, **fields)


def give_back(order_id, lines, **fields):
    return write("returns", lines, order=order_id, **fields)


def settle_oldest_refund(harness):
    refund = harness.list_all("/v1/refunds")[0]
    return harness.request(f"/v1/refunds/{refund['id']}/settle", {})


def compensation_of(harness, reference):
    """The latest for that return or adjustment."""
    return harness.list_all(f"/v1/compensations?reference={reference}")[-1]


def operate(verb, reference, query=""):
    """Retries, forces or discards the compensation of that return or adjustment."""
    return lambda harness: harness.request(
        f"/v1/compensations/{compensation_of(harness, reference)['id']}/{verb}{query}",
        {"reason": "looked into"})


def operate_in_bulk(verb, *references, other_ids=()):
    return lambda harness: harness.request(f"/v1/compensations/{verb}", {
        "ids": [*(compensation_of(harness, each)["id"] for each in references), *other_ids],
        "reason": "looked into"})


def next_retry(reference, times=1, early_seconds=0):
    """Moves the clock to when the compensation says that it is next due."""
    def move(harness):
        for _ in range(times):
            due = datetime.fromisoformat(compensation_of(harness, reference)["next_attempt_at"])
            harness.set_clock(due - timedelta(seconds=early_seconds))
            harness.run_timers()

    return move


def plant(fault, name, units=0):
    return lambda harness: harness.plant(fault, name, units)


def clock(seconds, run_timers=True):
    def move(harness):
        harness.set_clock(at(seconds))
        if run_timers:
            harness.run_timers()

    return move


def restart(harness):
    harness.restart()
    harness.run_timers()
