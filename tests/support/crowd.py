"""Buyers who keep a server busy, and who remember what it acknowledged."""

import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from support.client import CONNECTION_LOST
from support.clock import wait_until
from support.shop import action, adjustment, goods_back, ids, order

OPENING_UNITS = 1_000_000
BACK_OFF_SECONDS = 0.05


@contextmanager
def under_load(steps, is_warm):
    """Repeats each step on its own thread until it is cut off, or the body ends.

    The body starts once `is_warm()`.
    """
    body_has_ended = threading.Event()

    def repeat(step):
        with suppress(*CONNECTION_LOST):
            while not body_has_ended.is_set():
                step()

    with ThreadPoolExecutor(len(steps)) as pool:
        runs = [pool.submit(repeat, step) for step in steps]
        try:
            wait_until(lambda: is_warm() or any(run.done() for run in runs), "the load to build")
            ended_early = any(run.done() for run in runs)
            yield
        finally:
            body_has_ended.set()
            # Even if the body failed, since a step's failure is then the likely reason.
            for run in runs:
                run.result()
    assert not ended_early, "a client was cut off while the server was up"


def undeterred(step):
    """Makes a step that a 503 or a lost connection only delays."""
    def try_step():
        try:
            step()
        except CONNECTION_LOST:
            time.sleep(BACK_OFF_SECONDS)

    return try_step


def unless_unavailable(reply):
    """A 503 leaves the same doubt as a lost connection."""
    if reply.status == 503:
        raise ConnectionError("the server is unavailable")
    return reply


class Buyer:
    """Lives through one order after another, and resends whatever got no answer."""

    def __init__(self, shop, name):
        self.shop = shop
        self.acknowledged = []
        self.sent_count = 0
        self._writes = (write for number in itertools.count()
                        for write in self._life_of(f"{name}-{number}"))
        self._next = next(self._writes)

    @staticmethod
    def _life_of(id):
        """Each write, with the type and subject of the event that it raises."""
        yield adjustment(id, {"A": 1, "B": 1}), ("adjustment.applied", id)
        yield order(id, {"A": 3, "B": 3}), ("order.reserved", id)
        yield action(id, "confirm", payment="p"), ("order.confirmed", id)
        yield action(id, "ship", id="s"), ("order.shipped", id)
        yield goods_back(id, {"A": 1, "B": 1}, order=id), ("return.restocked", id)

    def step(self):
        write, event = self._next
        self.sent_count += 1
        unless_unavailable(self.shop.send(write)).expect(200, 201)
        self.acknowledged.append(event)
        self._next = next(self._writes)


class Crowd:
    def __init__(self, shop):
        shop.receive({"A": OPENING_UNITS, "B": OPENING_UNITS})
        self._shop = shop
        self._start = shop.events()[-1]["id"]
        self._buyers = [Buyer(shop, f"buyer{number}") for number in range(12)]
        self._followed = []

    def acknowledged(self):
        return Counter(event for buyer in self._buyers for event in buyer.acknowledged)

    def recorded(self):
        return Counter((event["type"].removeprefix("holdfast."), event["subject"])
                       for event in self._shop.events(cursor=self._start))

    def rushing(self, warm_up_writes):
        goal = self.acknowledged().total() + warm_up_writes
        return under_load([buyer.step for buyer in self._buyers],
                          lambda: self.acknowledged().total() >= goal)

    @contextmanager
    def persisting(self):
        """Keeps buying, and following the feed, through whatever the body does."""
        steps = [*(buyer.step for buyer in self._buyers), self._follow]
        with under_load([undeterred(step) for step in steps], lambda: self._followed):
            self.wait_for_progress()
            yield
            self.wait_for_progress()

    def wait_for_progress(self):
        """Until every buyer has been through the whole life of one more order."""
        goals = [(buyer, len(buyer.acknowledged) + 10) for buyer in self._buyers]
        wait_until(lambda: all(len(buyer.acknowledged) >= goal for buyer, goal in goals),
                   "every buyer to get on")

    def resent_count(self):
        return sum(buyer.sent_count for buyer in self._buyers) - self.acknowledged().total()

    def settle_doubts(self):
        for buyer in self._buyers:
            buyer.step()

    def require_stock_to_match(self):
        done = Counter(kind for kind, _ in self.acknowledged())
        came_in = done["adjustment.applied"] + done["return.restocked"]
        held, paid, shipped = (3 * done[f"order.{s}"] for s in ("reserved", "confirmed", "shipped"))
        expected = (OPENING_UNITS + came_in - shipped, held - paid, paid - shipped)
        assert self._shop.counters("A") == self._shop.counters("B") == expected

    def require_each_write_once(self, besides=()):
        """`besides` has the events of the writes that the test made itself."""
        self.settle_doubts()
        assert self.recorded() == self.acknowledged() + Counter(besides)
        self.require_stock_to_match()

        numbers = [int(id.split("-")[0]) for id in ids(self._shop.events())]
        assert numbers == list(range(1, len(numbers) + 1))
        rest = self._shop.events(cursor=self._cursor())
        assert self._followed + rest == self._shop.events(cursor=self._start)
        self._shop.require_no_drift()

    def _cursor(self):
        return self._followed[-1]["id"] if self._followed else self._start

    def _follow(self):
        reply = self._shop.get("/v1/events", cursor=self._cursor(), wait=1)
        self._followed += unless_unavailable(reply).expect(200)["items"]
