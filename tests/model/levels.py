"""Changes to `on_hand`, which counts may have seen already."""

from model.refusals import Refused
from model.state import Warehouse


def warehouse_for(shop, named):
    if not shop.warehouses and named in (None, "main"):
        shop.warehouses["main"] = Warehouse()
    if named is None and len(shop.warehouses) > 1:
        raise Refused("warehouse_required")
    if named is not None and named not in shop.warehouses:
        raise Refused("unknown_warehouse")
    return named or next(iter(shop.warehouses))


def count_saw(level, moment):
    if level.counted is None or (not moment.given and moment.sequence > level.counted.sequence):
        return False
    return not moment.is_after(level.counted)


def change_on_hand(level, delta, moment, was_committed=False):
    level.on_hand_changes.append((moment.at, delta))
    if not count_saw(level, moment) or (was_committed and level.counted_net):
        level.on_hand += delta


def receive(level, delta, condition, moment):
    if condition == "damaged":
        level.damaged += delta
    else:
        change_on_hand(level, delta, moment)


def change_committed(level, delta, occurred_at):
    level.committed += delta
    level.committed_changes.append((occurred_at, delta))


def apply_count(level, figure, as_of, net_of_committed):
    def since(changes):
        return sum(delta for occurred_at, delta in changes if occurred_at > as_of.at)

    if net_of_committed:
        figure += max(0, level.committed - since(level.committed_changes))
    level.on_hand = figure + since(level.on_hand_changes)
    level.counted, level.counted_net = as_of, net_of_committed
