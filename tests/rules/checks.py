"""Checks for a story's rows. Each takes the scene and gives (expected, got)."""

from collections import Counter

from rules.actions import compensation_of
from support.harness import at, to_wire


def reply(**fields):
    return lambda scene: (fields, scene.response.body)


def all_answered(status):
    """For a batch."""
    return lambda scene: ({status}, {each["status"] for each in scene.response.body["responses"]})


def shows(path, **fields):
    return lambda scene: ({path: fields}, {path: scene.harness.get(f"/v1/{path}")})


def listed(path, *items):
    return lambda scene: ({path: list(items)}, {path: scene.harness.list_all(f"/v1/{path}")})


def stock(sku, **figures):
    return shows(f"stock/{sku}", **figures)


def by_name(expected, look_up):
    return lambda scene: (expected, {name: look_up(scene.harness, name) for name in expected})


def available(**by_sku):
    return by_name(by_sku, lambda harness, sku:
                   harness.get(f"/v1/availability?sku={sku}")["items"][0]["available"])


def states(**by_order):
    return by_name(by_order, lambda harness, order: harness.get(f"/v1/orders/{order}")["state"])


def compensation(reference, **fields):
    return lambda scene: ({reference: fields},
                          {reference: compensation_of(scene.harness, reference)})


def alerts(kind, *states):
    """The state of every alert of that kind that there has been."""
    return listed(f"alerts?kind={kind}", *({"state": state} for state in states))


def report(name, columns, rows, period):
    query = "&".join(f"{bound}={to_wire(at(seconds))}" for bound, seconds in period.items())
    return listed(f"reports/{name}?{query}".rstrip("?"),
                  *(dict(zip(columns.split(), row, strict=True)) for row in rows))


def returns_report(*rows, **period):
    return report("returns", "return_id sku_id expected_qty actual_qty time_diff", rows, period)


def stock_report(*rows, **period):
    return report("stock", "sku warehouse opening in out closing", rows, period)


def in_warehouses(sku, figure, **by_warehouse):
    return lambda scene: (by_warehouse, {
        level["warehouse"]: level[figure]
        for level in scene.harness.get(f"/v1/stock/{sku}")["warehouses"]})


def allocated(sku, **by_warehouse):
    """Where the order in the reply has that SKU."""
    def check(scene):
        got = Counter()
        for each in (each for line in scene.response.body["lines"] for each in line["allocations"]):
            if each["sku"] == sku:
                got[each["warehouse"]] += each["quantity"]
        return sorted(by_warehouse.items()), sorted(got.items())

    return check


def raised(kind, *names):
    """All of the row's `holdfast.KIND.*` events, each as "name subject"."""
    prefix = f"holdfast.{kind}."
    return lambda scene: (list(names), [
        f"{event['type'].removeprefix(prefix)} {event['subject']}"
        for event in scene.events if event["type"].startswith(prefix)])


def event_data(event_type, **fields):
    return lambda scene: ([fields], [event["data"] for event in scene.events
                                     if event["type"] == f"holdfast.{event_type}"])
