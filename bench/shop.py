"""The rest of a shop's day: baskets, payments, shipments and expiry."""

import functools
import time

from bench import holdfast, wrk
from bench.figures import Plan, Speed, interleave, show
from bench.process import wait_until

SKUS = 100_000


def time_baskets(load: wrk.Load, plan: Plan) -> Speed:
    with holdfast.fresh() as server:
        server.stock([f"SKU-{number + 1}" for number in range(SKUS)])
        return server.time(load, plan.seconds)


def baskets(plan: Plan) -> None:
    """Orders with random lines over 100,000 SKUs"""
    loads = {"5 lines, single": wrk.Load("five_lines", number=SKUS),
             "5 lines, batch": wrk.Load("five_lines", 8, 256, SKUS),
             "1,114 lines, one at a time": wrk.Load("large", 1, number=SKUS)}
    interleave(plan, {name: functools.partial(time_baskets, load, plan)
                      for name, load in loads.items()})


def time_action(action: str, connections: int, batch: int, plan: Plan) -> Speed:
    with holdfast.fresh() as server:
        # Each earlier step runs longer and in batches, so the timed one does not run out of orders.
        server.time(wrk.Load("numbered", 8, 256), plan.seconds * (3 if action == "ship" else 2))
        if action == "ship":
            server.time(wrk.Load("confirm", 8, 256), plan.seconds * 2)
        return server.time(wrk.Load(action, connections, batch), plan.seconds)


def actions(plan: Plan) -> None:
    """Paying for and shipping stored orders"""
    interleave(plan, {
        f"{action.title()}, {way}": functools.partial(time_action, action, connections, batch, plan)
        for action in ("confirm", "ship")
        for way, connections, batch in (("single", 256, 0), ("batch", 8, 256))})


def expiry(plan: Plan) -> None:
    """A million holds that expire within one second, while orders go on"""
    with holdfast.fresh() as server:
        server.stock(["EXPIRING"], 1_000_000)
        due_at = int(time.time()) + 20 + plan.seconds
        while server.reserved("EXPIRING") < 1_000_000:
            wrk.send(server.url, wrk.Load("expiring", 8, 256, due_at), 1)
        time.sleep(max(0, due_at - plan.seconds - time.time()))
        seconds = server.time_beside_orders(
            lambda: wait_until(lambda: server.reserved("EXPIRING") == 0, "the holds to expire"),
            plan.seconds)
        show("All on sale again after", f"{seconds:>9.1f} s")
