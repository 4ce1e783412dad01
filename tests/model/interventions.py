"""An operator's retry, force and discard."""

from model import views
from model.compensations import attempt_or_fail, set_state
from model.refusals import found
from model.returns import fits_beside_pending


def intervene(verb, shop, key):
    document = shop.deferrables[key]
    if document.state not in ("pending", "failed"):
        return
    if verb == "discard":
        set_state(shop, key, "discarded")
    elif document.state == "pending" or key[0] != "return" or fits_beside_pending(shop, document):
        attempt_or_fail(shop, key, forced=verb == "force")


def in_bulk(verb, shop, body):
    items = []
    for compensation_id in body["ids"]:
        key = found(shop.compensations, compensation_id)
        intervene(verb, shop, key)
        items.append(views.compensation(shop, compensation_id))
    return 200, {"items": items}


def singly(verb, shop, _body, compensation_id):
    status, reply = in_bulk(verb, shop, {"ids": [compensation_id]})
    return status, reply["items"][0]
