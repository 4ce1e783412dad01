"""Adjustments, transfers, counts and freezes."""

from collections import Counter
from datetime import timedelta

from model import levels, views
from model.refusals import Objections, Refused, found
from model.repeats import is_repeat
from model.state import Freeze, Item


def stocked_lines(shop, objections, lines, amount, creates_sku):
    """The lines that move stock."""
    stocked = []
    for line in lines:
        if line["sku"] not in shop.items:
            if objections.add("unknown_sku", not creates_sku(line)):
                continue
            shop.items[line["sku"]] = Item()
        item = shop.items[line["sku"]]
        objections.add("invalid_request", item.too_fine(line[amount]))
        if not objections.add("kit_has_no_stock", bool(item.components)) and item.tracked:
            stocked.append(line)
    return stocked


def apply_adjustment(shop, adjustment, moment, forced):
    """False if it must wait."""
    with Objections() as objections:
        stocked = stocked_lines(shop, objections, adjustment.body["lines"], "delta",
                                creates_sku=lambda line: line["delta"] > 0)
        for line in adjustment.body["lines"]:
            line["warehouse"] = levels.warehouse_for(shop, line.get("warehouse"))
        deltas = Counter()
        for line in stocked:
            deltas[line["sku"], line["warehouse"], line.get("condition")] += line["delta"]
        adjustment.frozen_by = shop.first_frozen(warehouse for _, warehouse, _ in deltas)
        if adjustment.frozen_by and not forced:
            return False
        for (sku, warehouse, condition), delta in deltas.items():
            level = shop.level(sku, warehouse)
            before = level.on_hand
            levels.receive(level, delta, condition, moment)
            objections.add("out_of_stock", level.on_hand < min(0, before) or level.damaged < 0)
    return True


def transfer(shop, body):
    reply = {"id": body["id"], "from": body["from"], "to": body["to"]}
    if is_repeat(shop, "transfer", body):
        return 200, reply
    with Objections() as objections:
        for warehouse in (body["from"], body["to"]):
            objections.add("unknown_warehouse", warehouse not in shop.warehouses)
            objections.add("inventory_locked", shop.is_frozen(warehouse))
        for line in stocked_lines(shop, objections, body["lines"], "quantity",
                                  creates_sku=lambda line: False):
            source, target = (shop.level(line["sku"], body[end]) for end in ("from", "to"))
            objections.add("out_of_stock", line["quantity"] > source.unpromised)
            levels.change_on_hand(source, -line["quantity"], shop.moment(None))
            levels.change_on_hand(target, line["quantity"], shop.moment(None))
    shop.emit("transfer.applied", body["id"])
    return 201, reply


def count(shop, body):
    if is_repeat(shop, "count", body):
        return 200, shop.counts[body["id"]]
    as_of = shop.moment(body.get("as_of"))
    results = []
    with Objections() as objections:
        stocked = stocked_lines(shop, objections, body["lines"], "quantity",
                                creates_sku=lambda line: True)
        for line in body["lines"]:
            result = {"sku": line["sku"], "result": "untracked", "variance": 0}
            results.append(result)
            warehouse = levels.warehouse_for(shop, line.get("warehouse"))
            before = shop.peek(line["sku"], warehouse).on_hand
            objections.add("stale_count", line.get("expected_on_hand", before) != before)
            if line not in stocked:
                continue
            level = shop.level(line["sku"], warehouse)
            if level.counted and as_of.at < level.counted.at:
                result["result"] = "stale"
                continue
            levels.apply_count(level, line["quantity"], as_of, "basis" in body)
            result.update(result="applied", variance=level.on_hand - before)
    shop.counts[body["id"]] = {"id": body["id"], "as_of": as_of.at, "lines": results}
    shop.emit("count.applied", body["id"])
    return 201, shop.counts[body["id"]]


def start_freeze(shop, body):
    if is_repeat(shop, "freeze", body):
        return 200, views.freeze(shop, body["id"])
    if body["warehouse"] not in shop.warehouses:
        raise Refused("unknown_warehouse")
    shop.freezes[body["id"]] = Freeze(body["warehouse"],
                                      shop.now + timedelta(seconds=body["seconds"]))
    shop.emit("freeze.started", body["id"])
    return 201, views.freeze(shop, body["id"])


def end_freeze(shop, _body, freeze_id):
    freeze = found(shop.freezes, freeze_id)
    if not freeze.ended:
        freeze.ended = True
        shop.emit("freeze.ended", freeze_id)
    return 200, views.freeze(shop, freeze_id)
