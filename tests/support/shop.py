"""The API in a shop's words, so that a test reads as its story."""

from collections import Counter
from uuid import uuid4

from support.client import Client, path_to


def new_id():
    return uuid4().hex


def lines(quantities, amount="quantity", **fields):
    """`lines({"MUG": 2}, sale="s")` is `[{"sku": "MUG", "quantity": 2, "sale": "s"}]`."""
    return [{"sku": sku, amount: quantity, **fields} for sku, quantity in quantities.items()]


def _as_lines(goods):
    return lines(goods) if isinstance(goods, dict) else goods


# These make a write, as (path, body), to post, race or put in a batch.
# `goods` is {sku: quantity} or a list of lines.

def order(id, goods, **fields):
    return "/v1/orders", {"id": id, "lines": _as_lines(goods), **fields}


def action(order_id, verb, goods=None, **fields):
    if goods is not None:
        fields["lines"] = _as_lines(goods)
    return path_to("orders", order_id, verb), fields


def adjustment(id, deltas, warehouse=None, reason="purchase", **fields):
    changes = lines(deltas, "delta", warehouse=warehouse)
    return "/v1/adjustments", {"id": id, "reason": reason, "lines": changes, **fields}


def goods_back(id, goods, **fields):
    return "/v1/returns", {"id": id, "lines": _as_lines(goods), **fields}


def count(id, goods, **fields):
    return "/v1/counts", {"id": id, "lines": _as_lines(goods), **fields}


def transfer(id, goods, source, destination):
    return "/v1/transfers", {"id": id, "from": source, "to": destination, "lines": _as_lines(goods)}


def freeze(id, warehouse="main", seconds=600):
    return "/v1/freezes", {"id": id, "warehouse": warehouse, "seconds": seconds}


def setting(kind, id, /, **fields):
    return path_to(kind, id), fields


def batch(writes):
    return "/v1/batch", {"requests": [{"path": path, "body": body} for path, body in writes]}


def statuses(replies):
    return Counter(reply.status for reply in replies)


def ids(items):
    return [item["id"] for item in items]


class Shop(Client):
    def send(self, write, **query):
        return self.post(*write, **query)

    def given(self, *writes):
        """Sends writes that must be accepted, and returns the last one's body."""
        return [self.send(write).expect(200, 201, 202) for write in writes][-1]

    def given_many(self, writes):
        """As `given`, in batches."""
        writes = list(writes)
        for start in range(0, len(writes), 5_000):
            for response in self.send_batch(writes[start:start + 5_000]):
                assert response["status"] < 300, response

    def send_batch(self, writes, **query):
        return self.send(batch(writes), **query).expect(200)["responses"]

    def receive(self, deltas, warehouse=None):
        self.send(adjustment(new_id(), deltas, warehouse)).expect(201)

    def show(self, *segments):
        return self.get(path_to(*segments)).expect(200)

    def state(self, order_id):
        return self.show("orders", order_id)["state"]

    def available(self, sku):
        return self.show("stock", sku)["available"]

    def counters(self, sku, warehouse=None):
        """(on_hand, reserved, committed), of the SKU or of one of its levels."""
        stock = self.show("stock", sku)
        if warehouse:
            (stock,) = (level for level in stock["warehouses"] if level["warehouse"] == warehouse)
        return stock["on_hand"], stock["reserved"], stock["committed"]

    def list(self, path, limit=1_000, cursor=None, **filters):
        """Every item from `cursor` on."""
        items = []
        while True:
            page = self.get(path, limit=limit, cursor=cursor, **filters).expect(200)
            assert len(page["items"]) <= limit
            items += page["items"]
            if page["next_cursor"] is None:
                return items
            assert page["next_cursor"] != cursor, "the list does not advance"
            cursor = page["next_cursor"]

    def events(self, kind="", cursor=None, limit=1_000):
        """Every event from `cursor` on whose type, after `holdfast.`, starts with `kind`."""
        events = []
        while (page := self.get("/v1/events", cursor=cursor, limit=limit).expect(200))["items"]:
            events += page["items"]
            cursor = page["next_cursor"]
        return [event for event in events if event["type"].startswith(f"holdfast.{kind}")]

    def subjects(self, kind):
        return [event["subject"] for event in self.events(kind)]

    def snapshot(self):
        """All that a write could change, for showing that one changed nothing."""
        kinds = ("stock items warehouses sales orders returns adjustments counts transfers freezes "
                 "refunds compensations movements").split()
        return {"events": self.events(), **{kind: self.list(path_to(kind)) for kind in kinds}}

    def require_no_drift(self):
        report = self.show("check")
        assert report["ok"] and report["finding_count"] == 0, report
