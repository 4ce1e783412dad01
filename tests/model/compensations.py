"""Adjustments and returns apply at once, or else wait until they can or never will."""

from copy import deepcopy

from model import views
from model.goods import apply_adjustment
from model.refusals import Refused
from model.repeats import is_repeat
from model.returns import apply_return
from model.state import Deferrable
from model.stock_events import emit_shortages

APPLY = {"adjustment": apply_adjustment, "return": apply_return}
DONE = {"adjustment": "applied", "return": "restocked"}


def set_state(shop, key, state):
    shop.deferrables[key].state = state
    shop.emit(f"{key[0]}.{state}", key[1])


def attempt(shop, key, forced=False):
    """True if it applied. If not, it has moved nothing."""
    def apply_to(target):
        document = target.deferrables[key]
        if document.set_aside:
            document.occurred = target.moment(None)
        return APPLY[document.kind](target, document, document.occurred, forced)

    trial = shop.copy()
    if not apply_to(trial):
        document = shop.deferrables[key] = trial.deferrables[key]
        document.set_aside = bool(document.frozen_by) and (
            document.set_aside or not document.waited)
        shop.moment_count = trial.moment_count
        return False
    apply_to(shop)
    shop.deferrables[key].forced = forced
    emit_shortages(shop)
    set_state(shop, key, DONE[key[0]])
    return True


def attempt_or_fail(shop, key, forced=False):
    """For one that is pending or failed."""
    document = shop.deferrables[key]
    try:
        if attempt(shop, key, forced):
            return True
        state = "pending"
    except Refused:
        if document.set_aside:
            document.occurred, document.set_aside = shop.moment(None), False
        state = "failed"
    if state != document.state:
        set_state(shop, key, state)
    return False


def submit(kind, shop, body):
    key = (kind, body["id"])
    if is_repeat(shop, kind, body):
        return 200, views.deferrable(shop, key)
    shop.deferrables[key] = Deferrable(kind, deepcopy(body), shop.moment(body.get("occurred_at")))
    if attempt(shop, key):
        return 201, views.deferrable(shop, key)
    shop.deferrables[key].waited = True
    shop.compensations[str(len(shop.compensations) + 1)] = key
    set_state(shop, key, "pending")
    return 202, views.deferrable(shop, key)


def turn_of(document):
    """A thaw's own work comes before any that it wakes in turn, by bringing in a SKU."""
    out = document.takes_goods_out
    return not document.frozen_by, -document.priority, out, "" if out else document.sku


def wake(shop):
    due = [key for key, document in shop.deferrables.items()
           if document.state == "pending" and not shop.is_frozen(document.frozen_by)]
    applied = False
    for key in sorted(due, key=lambda key: turn_of(shop.deferrables[key])):
        applied |= attempt_or_fail(shop, key)
    if applied:
        wake(shop)
