"""A batch of 200 writes goes to the database no more often than a batch of 5."""

import signal
from contextlib import closing
from datetime import UTC, datetime

import pytest

from support.clock import from_now, wait_until
from support.metrics import figures
from support.proxy import Proxy
from support.shop import (action, adjustment, count, freeze, goods_back, ids, lines, new_id,
                          order, setting, transfer)

TOMORROW = from_now(days=1)
FIGURES = {"round trips": "batch_round_trips_sum", "batches": "batch_round_trips_count"}


# Each of these makes one write, in which `name` is the id, the SKU, the customer and the sale.

def receive(name):
    return adjustment(new_id(), {name: 10}, "main")


def hold(name):
    return order(name, {name: 2}, customer=name)


def buy(name):
    return order(name, {name: 2}, confirm=True)


def hold_in_sale(name):
    return order(name, lines({name: 2}, sale=name), customer=name)


def hold_kit(name):
    return order(name, {f"{name} kit": 1})


def wait_in_line(name):
    return order(name, {name: 15}, wait_seconds=600)


def hold_the_rest(name):
    return order(f"{name} first", {name: 10})


def wait_for_one(name):
    return order(name, {name: 1}, wait_seconds=600)


def cancel_the_first(name):
    return action(f"{name} first", "cancel")


def confirm(name):
    return action(name, "confirm", payment="card")


def cancel(name):
    return action(name, "cancel")


def cancel_a_line(name):
    return action(name, "cancel", {name: 1}, id="c")


def amend(name):
    return action(name, "amend", {name: 3}, id="a", expected_version=1)


def extend(name):
    return action(name, "extend", expires_at=TOMORROW)


def ship(name):
    return action(name, "ship", id="s")


def count_stock(name):
    return count(name, lines({name: 7}, warehouse="main"))


def count_earlier(name):
    return count(name, lines({name: 7}, warehouse="main"), as_of=from_now(hours=-1))


def move(name):
    return transfer(name, {name: 1}, "main", "spare")


def write_off(name):
    return adjustment(name, {name: -1}, "main", reason="breakage")


def take_back(name):
    return goods_back(name, {name: 1}, order=name)


def take_back_kit(name):
    return goods_back(name, {f"{name} kit": 1}, order=name)


def take_back_unmatched(name):
    return goods_back(name, lines({name: 1}, warehouse="main"))


def set_item(name):
    return setting("items", name, safety_stock=1)


def set_kit(name):
    return setting("items", f"{name} kit", components=lines({name: 2}))


def set_sale(name):
    return setting("sales", name, skus=[name], quantity=5, limit_per_customer=5)


def widen_sale(name):
    return setting("sales", name, quantity=50)


def set_warehouse(name):
    return setting("warehouses", name, priority=500)


def freeze_warehouse(name):
    return freeze(name, name)


def take_back_there(name):
    return goods_back(name, lines({name: 1}, warehouse=name))


def thaw(name):
    return f"/v1/freezes/{name}/end", {}


def extend_all(_name):
    return "/v1/holds/extend", {"expires_at": from_now(days=2)}


# The status that the last step gets. The steps before it set the scene.
STORIES = {
    "order": (201, receive, hold),
    "paid order": (201, receive, buy),
    "repeated order": (200, receive, hold, hold),
    "refused order": (409, receive, hold_the_rest, hold),
    "order in a sale": (201, receive, set_sale, hold_in_sale),
    "order of a kit": (201, receive, set_kit, hold_kit),
    "waiting order": (202, receive, wait_in_line),
    "confirm": (200, receive, hold, confirm),
    "confirm in a sale": (200, receive, set_sale, hold_in_sale, confirm),
    "confirm of a kit": (200, receive, set_kit, hold_kit, confirm),
    "confirm that makes a refund due": (409, receive, hold, cancel, confirm),
    "cancel": (200, receive, hold, cancel),
    "cancel in a sale": (200, receive, set_sale, hold_in_sale, cancel),
    "cancel of an unknown order": (200, cancel),
    "cancel of a waiting order": (200, receive, wait_in_line, cancel),
    "cancel that serves the waitlist": (
        200, receive, hold_the_rest, wait_for_one, cancel_the_first),
    "cancel that fails a return": (200, receive, buy, take_back, cancel),
    "line cancel": (200, receive, hold, cancel_a_line),
    "amend": (200, receive, hold, amend),
    "extend": (200, receive, hold, extend),
    "extend all": (200, receive, hold, extend_all),
    "ship": (200, receive, buy, ship),
    "ship that wakes a return": (200, receive, buy, take_back, ship),
    "adjustment of a new sku": (201, receive),
    "adjustment of a known sku": (201, receive, write_off),
    "adjustment that serves the waitlist": (201, receive, wait_in_line, receive),
    "adjustment that wakes a return": (201, take_back_unmatched, receive),
    "count of a new sku": (201, count_stock),
    "count of a known sku": (201, receive, count_stock),
    "count as of earlier": (201, receive, count_earlier),
    "transfer": (201, receive, move),
    "return": (201, receive, buy, ship, take_back),
    "return of a kit": (201, receive, set_kit, hold_kit, confirm, ship, take_back_kit),
    "return with no order": (201, receive, take_back_unmatched),
    "return that waits for a sku": (202, take_back_unmatched),
    "return that waits for a shipment": (202, receive, buy, take_back),
    "return that waits for a thaw": (
        202, receive, set_warehouse, freeze_warehouse, take_back_there),
    "freeze": (201, set_warehouse, freeze_warehouse),
    "thaw": (200, receive, set_warehouse, freeze_warehouse, take_back_there, thaw),
    "new item": (200, set_item),
    "known item": (200, receive, set_item),
    "item that wakes a return": (200, take_back_unmatched, set_item),
    "kit": (200, receive, set_kit),
    "new sale": (200, receive, set_sale),
    "known sale": (200, receive, set_sale, widen_sale),
    "warehouse": (200, set_warehouse),
}


def has_work_due(cursor):
    """Some writes leave work to the next batch, as a timer that is due at once."""
    cursor.execute("SELECT first_timer_at FROM holdfast_head")
    (due_at,) = cursor.fetchone()
    return due_at and due_at.replace(tzinfo=due_at.tzinfo or UTC) <= datetime.now(UTC)


class Meter:
    """Counts one node's round trips, for rows that another node wrote and so are not cached."""

    def __init__(self, deployment, cursor):
        self._cursor = cursor
        self._node, self._other = deployment.start_nodes()
        self._node.shop.given(setting("warehouses", "main"), setting("warehouses", "spare"))

    def compare(self, status, prepare, spare_trips=0):
        """`prepare(shop, names)` sets the scene and returns the writes to measure."""
        # Every scene is set first, since a shared row takes one more trip once it is long.
        batches = [prepare(self._other.shop, [f"{size}-{number}" for number in range(size)])
                   for size in (1, 5, 200)]
        # The first of a kind also makes rows that the later ones share.
        _, few, many = (self._measure(writes, status) for writes in batches)
        assert few["round trips"] > 0
        assert many["batches"] == few["batches"]
        assert many["round trips"] <= few["round trips"] + spare_trips

    def _measure(self, writes, status):
        self._settle(self._other)
        # Or else it could take some of the work.
        self._other.process.send_signal(signal.SIGSTOP)
        try:
            return self._cost_of(writes, status)
        finally:
            self._other.process.send_signal(signal.SIGCONT)

    def _cost_of(self, writes, status):
        before = figures(self._node.shop)
        # Only a batch that commits is counted, and refusals and repeats alone would not.
        *responses, _ = self._node.shop.send_batch([*writes, receive(new_id())])
        assert {response["status"] for response in responses} == {status}, responses[0]
        self._settle(self._node)
        after = figures(self._node.shop)
        return {label: after[name] - before[name] for label, name in FIGURES.items()}

    def _settle(self, node):
        wait_until(lambda: not has_work_due(self._cursor), "the work that is due")
        # A batch is counted after its commit, but before the next one begins.
        node.shop.given(receive(new_id()))


@pytest.fixture
def meter(deployment, database):
    with closing(database.server.connect(database.name)) as connection:
        yield Meter(deployment, connection.cursor())


@pytest.mark.parametrize("story", STORIES)
def test_a_write(meter, story):
    status, *scene, measured = STORIES[story]

    def prepare(shop, names):
        shop.given_many(step(name) for step in scene for name in names)
        return list(map(measured, names))

    # A few waiters are on the waitlist's first page, and many need one trip for all the others.
    meter.compare(status, prepare, spare_trips=1 if "serves the waitlist" in story else 0)


def test_one_thaw_of_many_returns(meter):
    def prepare(shop, names):
        warehouse = names[0]
        shop.given_many([*map(receive, names), set_warehouse(warehouse),
                         freeze_warehouse(warehouse),
                         *(goods_back(name, lines({name: 1}, warehouse=warehouse))
                           for name in names)])
        return [thaw(warehouse)]

    meter.compare(200, prepare)


@pytest.mark.parametrize("in_bulk", [False, True], ids=["singly", "in bulk"])
@pytest.mark.parametrize("verb", ["retry", "force", "discard"])
@pytest.mark.parametrize("scene", [[take_back_unmatched], [receive, buy, take_back]],
                         ids=["unknown sku", "shipment missing"])
def test_an_operators_action(meter, scene, verb, in_bulk):
    def prepare(shop, names):
        shop.given_many(step(name) for step in scene for name in names)
        waiting = ids(shop.list("/v1/compensations")[-len(names):])
        if in_bulk:
            return [(f"/v1/compensations/{verb}", {"ids": waiting, "reason": "tidy"})]
        return [(f"/v1/compensations/{id}/{verb}", {"reason": "tidy"}) for id in waiting]

    meter.compare(200, prepare)


def test_settling_refunds(meter):
    def prepare(shop, names):
        shop.given_many(step(name) for step in (receive, hold, cancel) for name in names)
        return [(f"/v1/refunds/{refusal['body']['refund']}/settle", {})
                for refusal in shop.send_batch(map(confirm, names))]

    meter.compare(200, prepare)


def test_the_metric_is_what_a_proxy_sees(deployment, database):
    with Proxy(database.server) as proxy:
        node = deployment.start(store=proxy.url(database.name))
        node.shop.given(setting("warehouses", "main"))

        def is_in_step():
            name = new_id()
            counted, seen = figures(node.shop)[FIGURES["round trips"]], proxy.round_trips
            node.shop.given_many([receive(name), hold(name)])
            seen = proxy.round_trips - seen
            counted = figures(node.shop)[FIGURES["round trips"]] - counted
            assert 0 < counted <= seen
            return counted == seen

        # The proxy also sees the node look for timers, which it does between some of the batches.
        wait_until(is_in_step, "a batch with no other traffic beside it")
        node.stop()
