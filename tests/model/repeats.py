"""What a request means, and whether its id has been seen."""

from model.refusals import Refused

DEFAULTS = {"hold_seconds": 900, "confirm": False, "condition": "sellable", "basis": "on_hand"}


def without_defaults(fields):
    return {key: value for key, value in fields.items()
            if value is not None and value != DEFAULTS.get(key)}


def summed(lines):
    totals = {}
    for line in map(without_defaults, lines):
        amount = "delta" if "delta" in line else "quantity"
        alike = tuple(sorted((key, value) for key, value in line.items() if key != amount))
        totals.setdefault(alike, {**line, amount: 0})[amount] += line[amount]
    return list(totals.values())


def normalised(body):
    body = without_defaults(body)
    return body | {"lines": summed(body["lines"])} if "lines" in body else body


def is_repeat(shop, scope, body, remember=True):
    """Remembers a new id. A refusal forgets it again, along with all else that the request did."""
    meaning = body | {"lines": {frozenset(line.items()) for line in body.get("lines", [])}}
    key = (scope, body["id"])
    if key not in shop.meanings:
        if remember:
            shop.meanings[key] = meaning
        return False
    if shop.meanings[key] != meaning:
        raise Refused("id_reused")
    return True
