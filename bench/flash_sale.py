"""One hot SKU, random order ids and customers."""

import functools
import subprocess
from statistics import median

from bench import holdfast, redis, wrk
from bench.figures import Plan, Speed, interleave, show, show_ratio
from bench.process import BUILD, proc_figure, running

SINGLE = wrk.Load()
BATCH = wrk.Load(connections=8, batch=256)


def time_fresh(load: wrk.Load, plan: Plan) -> Speed:
    with holdfast.fresh() as server:
        server.call("/v1/sales/FLASH",
                    {"skus": ["HOT"], "quantity": holdfast.PLENTY, "limit_per_customer": 2})
        return server.time(load, plan.seconds)


def beside_redis(load: wrk.Load, plan: Plan) -> None:
    # redis-benchmark takes a count, not a time.
    orders = plan.seconds * (100_000 if load.batch else 60_000)
    baselines = {
        f"Redis {build.version()}":
            functools.partial(build.time, load.connections, max(load.batch, 1), orders)
        for build in redis.builds()}
    speeds = interleave(plan, {"Holdfast": lambda: time_fresh(load, plan), **baselines})
    fastest = max(baselines, key=lambda name: median(speed.rate for speed in speeds[name]))
    show_ratio(f"Holdfast / {fastest}", speeds["Holdfast"], speeds[fastest])


def single(plan: Plan) -> None:
    """An order a request on 256 connections, beside Redis unpipelined"""
    beside_redis(SINGLE, plan)


def batch(plan: Plan) -> None:
    """256 orders a request on 8 connections, beside Redis pipelined 256 deep"""
    beside_redis(BATCH, plan)


def crowd(plan: Plan) -> None:
    """An order a request on 1,000 connections"""
    interleave(plan, {"Holdfast": lambda: time_fresh(wrk.Load(connections=1_000), plan)})


def sold_out(plan: Plan) -> None:
    """Sold-out refusals on 256 connections, beside the HTTP loop with nothing behind it"""
    written_bytes = []

    def time_refusals(url: str) -> Speed:
        replies = wrk.send(url, SINGLE, plan.seconds)
        return Speed(replies.refused / replies.seconds, replies.p99_ms)

    def time_holdfast() -> Speed:
        with holdfast.fresh(hot_units=0) as server:
            before = proc_figure(server.pid, "io", "write_bytes")
            speed = time_refusals(server.url)
            written_bytes.append(proc_figure(server.pid, "io", "write_bytes") - before)
            return speed

    def time_bare_loop() -> Speed:
        with running([BUILD / "bare_http"], stdout=subprocess.PIPE) as process:
            assert process.stdout
            return time_refusals(process.stdout.readline().strip())

    speeds = interleave(plan, {"Holdfast": time_holdfast, "Bare loop": time_bare_loop})
    show_ratio("Holdfast / bare loop", speeds["Holdfast"], speeds["Bare loop"])
    show("Written to disk", f"{sum(written_bytes):>9,} bytes")


def limited(plan: Plan) -> None:
    """An order in a sale with a quota and a limit per customer, beside a plain one"""
    for way, load in (("single", SINGLE), ("batch", BATCH)):
        in_sale = wrk.Load("limited", load.connections, load.batch)
        plain_speeds, limited_speeds = interleave(plan, {
            f"Plain, {way}": functools.partial(time_fresh, load, plan),
            f"Limited, {way}": functools.partial(time_fresh, in_sale, plan)}).values()
        show_ratio("Cost, limited / plain", plain_speeds, limited_speeds)
