"""Compensations, and what finance and operators run."""

import functools
import time

from bench import holdfast, wrk
from bench.figures import Plan, Speed, interleave, show
from bench.process import scratch_folder

MILLION = 1_000_000
SKUS = 1_000


def stock_skus(server: holdfast.Holdfast) -> None:
    server.stock([f"SKU-{number + 1}" for number in range(SKUS)])


def time_returns(load: wrk.Load, plan: Plan) -> Speed:
    with holdfast.fresh() as server:
        stock_skus(server)
        return server.time(load, plan.seconds)


def returns(plan: Plan) -> None:
    """Returns that restock at once, over 1,000 SKUs"""
    loads = {"Single": wrk.Load("give_back", number=SKUS),
             "Batch": wrk.Load("give_back", 8, 256, SKUS),
             "The back offices' route": wrk.Load("compensate", number=SKUS)}
    interleave(plan, {name: functools.partial(time_returns, load, plan)
                      for name, load in loads.items()})


def backlog(plan: Plan) -> None:
    """A million returns that a thaw wakes, while orders go on"""
    with holdfast.fresh() as server, scratch_folder() as folder:
        stock_skus(server)
        server.call("/v1/freezes", {"id": "count", "warehouse": "main", "seconds": 3_600})
        while (waiting := server.metric("compensations_pending")) < MILLION:
            wrk.send(server.url, wrk.Load("give_back", 8, 256, SKUS), 1)

        def drain() -> None:
            server.call("/v1/freezes/count/end", {})
            while server.metric("compensations_pending") > 0:
                time.sleep(0.1)

        seconds = server.time_beside_orders(drain, plan.seconds)
        show(f"{waiting:,.0f} drained", f"{waiting / seconds:>9,.0f} a second")
        finance = folder / "returns.csv"
        server.show_command("Finance file", "report", "returns", into=finance)
        server.show_command("Reconcile with it", "reconcile", finance)
        server.show_command("Opening and closing stock", "report", "stock")
        server.show_command("Trace", "trace", server.call("/v1/returns?limit=1")["items"][0]["id"])


def life(name: str) -> list[object]:
    order = {"id": name, "customer": name, "lines": [{"sku": "HOT", "quantity": 1}]}
    return [{"path": "/v1/orders", "body": order},
            {"path": f"/v1/orders/{name}/confirm", "body": {"payment": "card"}},
            {"path": f"/v1/orders/{name}/ship", "body": {"id": "parcel"}}]


def upkeep(plan: Plan) -> None:
    """The check, backup and restore of a million paid and shipped orders"""
    with holdfast.fresh() as server, scratch_folder() as folder:
        for start in range(0, MILLION, 2_500):
            names = (str(number * 7368787 % 2**32) for number in range(start, start + 2_500))
            server.call("/v1/batch", {"requests": [step for name in names for step in life(name)]})
        server.show_command("Check", "check")
        server.show_command("Backup", "backup", folder / "backup")
        server.show_command("Restore, with its check", "restore", folder / "backup",
                            "--data", folder / "data")
        seconds = server.time_beside_orders(lambda: server.call("/v1/check"), plan.seconds)
        show("Check, beside orders", f"{seconds:>9.1f} s")
