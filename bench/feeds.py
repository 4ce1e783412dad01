"""Events out to each kind of sink, and commands in from each kind of queue."""

import contextlib
import functools
import json
import os
import random
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from statistics import median

import pika

from bench import holdfast, targets, wrk
from bench.figures import Plan, Speed, interleave, show, show_ratio
from bench.flash_sale import BATCH, SINGLE
from bench.process import BUILD, scratch_folder, wait_until
from bench.targets import Target
from scripts.brokers import RabbitMq, Redis

MakeTarget = Callable[[], AbstractContextManager[Target]]

SINKS: dict[str, MakeTarget] = {
    "Webhook": targets.webhook,
    "Webhook, 1,000 a request": functools.partial(targets.webhook, 1_000),
    "RabbitMQ": targets.rabbitmq, "Redis": targets.redis, "ClickHouse": targets.clickhouse,
    "Mirror": targets.mirror}
DELIVERED = 'sink_delivered_total{sink="bench"}'
QUEUED_ORDERS = 200_000


def an_order(number: int) -> dict[str, object]:
    return {"id": f"{random.getrandbits(64):x}", "customer": str(number),
            "lines": [{"sku": "HOT", "quantity": 1}]}


def status(server: holdfast.Holdfast, name: str) -> float:
    return float(server.call("/v1/sinks/bench")[name])


def attach(server: holdfast.Holdfast, target: Target) -> None:
    server.call("/v1/sinks/bench", target.settings)
    server.call("/v1/orders", an_order(0))
    wait_until(lambda: status(server, "lag_events") == 0, "the sink's first delivery")
    os.sync()  # So that the run does not pay for setting up the target.


def sinks(plan: Plan) -> None:
    """The order rate with each kind of sink on, and how far behind the sink ends"""
    def time_alone(load: wrk.Load) -> Speed:
        with holdfast.fresh() as server:
            return server.time(load, plan.seconds)

    def time_with(make_target: MakeTarget, load: wrk.Load, lags: list[float]) -> Speed:
        with make_target() as target, holdfast.fresh() as server:
            attach(server, target)
            undelivered_before = server.events() - server.metric(DELIVERED)
            speed = server.time(load, plan.seconds)
            undelivered = server.events() - server.metric(DELIVERED) - undelivered_before
            lags.append(undelivered / speed.rate)
            return speed

    for way, load in (("An order a request", SINGLE), ("256 a request", BATCH)):
        print(f" {way}", flush=True)
        lags: dict[str, list[float]] = {name: [] for name in SINKS}
        speeds = interleave(plan, {
            "No sink": functools.partial(time_alone, load),
            **{name: functools.partial(time_with, make, load, lags[name])
               for name, make in SINKS.items()}})
        for name in SINKS:
            show_ratio(f"{name} / none", speeds[name], speeds["No sink"])
            show("  Behind at the end", f"{median(lags[name]):>8.2f} s of orders")


def sink_rates(plan: Plan) -> None:
    """Events a second to each kind of sink, from a backlog of two seconds of batches"""
    for name, make_target in SINKS.items():
        with make_target() as target, holdfast.fresh() as server:
            attach(server, target)
            server.call("/v1/sinks/bench/pause", {})
            server.time(BATCH, 2)
            backlog = status(server, "lag_events")
            before = server.metric(DELIVERED)
            server.call("/v1/sinks/bench/resume", {})
            started = time.perf_counter()
            while ((delivered := server.metric(DELIVERED) - before) < backlog
                   and time.perf_counter() - started < plan.seconds):
                time.sleep(0.02)
            show(name, f"{delivered / (time.perf_counter() - started):>9,.0f} a second")


def sink_delay(_plan: Plan) -> None:
    """From sending an order to an idle server until the sink's target has it"""
    makers: dict[str, MakeTarget] = {"Webhook": targets.counting_webhook}
    makers |= {name: make for name, make in SINKS.items() if not name.startswith("Webhook")}
    for name, make_target in makers.items():
        with make_target() as target, holdfast.fresh() as server:
            attach(server, target)
            assert target.orders_arrived
            delays_ms = []
            for number in range(1, 101):
                # Idle, for ClickHouse, is under two inserts a second.
                time.sleep(0.5 if name == "ClickHouse" else 0.1)
                sent = time.perf_counter()
                server.call("/v1/orders", an_order(number))
                while target.orders_arrived() <= number:
                    time.sleep(0.0005)
                delays_ms.append(1_000 * (time.perf_counter() - sent))
            delays_ms.sort()
            show(name, f"{median(delays_ms):>9.1f} ms, p99 {delays_ms[-2]:.1f} ms")


def time_consumer(kind: str, url: str) -> None:
    with scratch_folder() as folder:
        with holdfast.serving(folder) as server:
            server.stock(["HOT"])
        (folder / "holdfast.toml").write_text(
            f'[consumers.bench]\nkind = "{kind}"\nurl = "{url}"\nrole = "storefront"\n'
            'results = "results"\n')
        with holdfast.serving(folder, config=folder / "holdfast.toml") as server:
            started = time.perf_counter()
            accepted = 'consumer_messages_total{consumer="bench",result="accepted"}'
            while server.metric(accepted) < QUEUED_ORDERS:
                time.sleep(0.05)
            show(kind, f"{QUEUED_ORDERS / (time.perf_counter() - started):>9,.0f} a second")


def queues(_plan: Plan) -> None:
    """Orders a second from a full queue, each with its result published"""
    with Redis(place=BUILD) as redis, contextlib.closing(redis.connect()) as client:
        entries = client.pipeline(transaction=False)
        for number in range(QUEUED_ORDERS):
            entries.xadd("holdfast.commands",
                         {"path": "/v1/orders", "body": json.dumps(an_order(number))})
        entries.execute()
        time_consumer("redis", redis.url)
    with RabbitMq(place=BUILD) as rabbitmq:
        with rabbitmq.connect() as connection:
            channel = connection.channel()
            channel.queue_declare("holdfast.commands", durable=True)
            for number in range(QUEUED_ORDERS):
                channel.basic_publish(
                    "", "holdfast.commands",
                    json.dumps({"path": "/v1/orders", "body": an_order(number)}),
                    pika.BasicProperties(delivery_mode=pika.spec.PERSISTENT_DELIVERY_MODE))
        time_consumer("rabbitmq", rabbitmq.url)
