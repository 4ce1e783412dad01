"""Holdfast on PostgreSQL, MariaDB and MySQL, beside a transaction for each order."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from statistics import median

from bench import holdfast, large_store, sql_baseline, wrk
from bench.figures import Plan, Speed, interleave, show, show_ratio, show_speed
from bench.flash_sale import BATCH, SINGLE
from bench.process import BUILD, scratch_folder
from bench.shop import SKUS
from bench.sql_baseline import fresh_database, sku_names
from scripts.databases import SERVERS
from scripts.databases.server import DatabaseServer, Settings

CLIENT_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
MOVED_ORDERS = 500_000
# MariaDB's default is no binary log. It then frees a row before the sync, which suits the baseline.
DATABASES: dict[str, tuple[type[DatabaseServer], Settings]] = {
    **{name: (kind, {}) for name, kind in SERVERS.items()},
    "mariadb-binlog": (SERVERS["mariadb"], {"log_bin": "binlog", "sync_binlog": 1})}


def on_each_database(plan: Plan, case: Callable[[DatabaseServer, Plan], None]) -> None:
    for name in plan.databases:
        kind, more_settings = DATABASES[name]
        if reason := kind.why_unavailable():
            show(name, f"skipped: {reason}")
            continue
        # Beside the build, as for the embedded store.
        with kind({**kind.bench_settings, **more_settings}, place=BUILD) as server:
            print(f" {name}: {server.version()}", flush=True)
            case(server, plan)


@contextlib.contextmanager
def fresh_node(server: DatabaseServer,
               hot_units: int = holdfast.PLENTY) -> Iterator[holdfast.Holdfast]:
    with (fresh_database(server) as database,
          holdfast.fresh(hot_units, server.url(database)) as node):
        yield node


def time_one_node(server: DatabaseServer, load: wrk.Load, plan: Plan) -> Speed:
    with fresh_node(server) as node:
        node.stock(sku_names(load.number))
        return node.time(load, plan.seconds)


def time_two_nodes(server: DatabaseServer, plan: Plan) -> Speed:
    with (fresh_database(server) as database, scratch_folder() as folder,
          holdfast.fresh(store=server.url(database)) as first,
          holdfast.serving(folder, server.url(database)) as second):
        return first.time(wrk.Load(connections=SINGLE.connections // 2), plan.seconds, second)


def best_baselines(server: DatabaseServer, skus: int, plan: Plan) -> dict[str, Callable[[], Speed]]:
    """The two best client counts, since a short search on a busy machine can rank them wrongly."""
    rates = {clients: sql_baseline.time(server, skus, clients, min(plan.seconds, 2)).rate
             for clients in CLIENT_COUNTS}
    show("Baseline by clients", ", ".join(f"{count}: {rate:.0f}" for count, rate in rates.items()))
    return {f"Baseline, {clients} at once":
            functools.partial(sql_baseline.time, server, skus, clients, plan.seconds)
            for clients in sorted(rates, key=rates.__getitem__)[-2:]}


def beside_baseline(server: DatabaseServer, load: wrk.Load, plan: Plan,
                    more_runs: dict[str, Callable[[], Speed]]) -> dict[str, list[Speed]]:
    baselines = best_baselines(server, load.number, plan)
    speeds = interleave(plan, {**more_runs, "Holdfast": lambda: time_one_node(server, load, plan),
                               **baselines})
    fastest = max(baselines, key=lambda name: median(speed.rate for speed in speeds[name]))
    show_ratio("Holdfast / best baseline", speeds["Holdfast"], speeds[fastest])
    return speeds


def hot_sku(server: DatabaseServer, plan: Plan) -> None:
    speeds = beside_baseline(server, SINGLE, plan,
                             {"Two nodes": lambda: time_two_nodes(server, plan)})
    show_ratio("Two nodes / one", speeds["Two nodes"], speeds["Holdfast"])


def many_skus(server: DatabaseServer, plan: Plan) -> None:
    beside_baseline(server, wrk.Load("one_line", number=SKUS), plan, {})


def show_round_trips(label: str, server: DatabaseServer, load: wrk.Load, plan: Plan) -> None:
    names = [f"batch_{kind}_{part}" for kind in ("round_trips", "commands")
             for part in ("sum", "count")]
    with fresh_node(server) as node:
        before = [node.metric(name) for name in names]
        wrk.send(node.url, load, plan.seconds)
        trips, trip_batches, commands, batches = (
            node.metric(name) - earlier for name, earlier in zip(names, before))
    show(label, f"{trips / trip_batches:>9.2f} for a batch of {commands / batches:,.1f} commands")


def batches_and_reads(server: DatabaseServer, plan: Plan) -> None:
    def time_refusals() -> Speed:
        with fresh_node(server, hot_units=0) as node:
            replies = wrk.send(node.url, SINGLE, plan.seconds)
        return Speed(replies.refused / replies.seconds, replies.p99_ms)

    def time_reads(kind: str) -> Speed:
        with fresh_node(server) as node:
            replies = wrk.send(node.url, wrk.Load(kind), plan.seconds)
        return Speed((replies.replies - replies.refused) / replies.seconds, replies.p99_ms)

    interleave(plan, {"256 orders a request": lambda: time_one_node(server, BATCH, plan),
                      "Sold-out refusals": time_refusals,
                      "GET /v1/availability": lambda: time_reads("availability"),
                      "GET /v1/stock/{sku}": lambda: time_reads("stock")})
    for label, load in (("1 connection", wrk.Load(connections=1)),
                        ("16 connections", wrk.Load(connections=16)),
                        ("256 connections", SINGLE), ("256 a request", BATCH)):
        show_round_trips(f"Round trips, {label}", server, load, plan)


def moving_and_upkeep(server: DatabaseServer, plan: Plan) -> None:
    with scratch_folder() as folder, fresh_database(server) as database:
        with holdfast.serving(folder) as node:
            node.stock(["HOT"])
            while node.reserved("HOT") < MOVED_ORDERS:
                since = large_store.now()
                node.time(BATCH, 1)
            show("Orders", f"{node.reserved('HOT'):>9,}")
        url = server.url(database)
        node.show_command("Migrate into it, with the check", "migrate", folder / "data", url)
        node.show_command("Migrate back, with the check", "migrate", url, folder / "back")
        with holdfast.serving(folder, url) as node:
            node.show_command("Check", "check")
            pages_ms = large_store.time_pages_ms(node, since).values()
            show("A page of a list", f"{min(pages_ms):>9.1f} to {max(pages_ms):.1f} ms")
            show_speed("Single orders", node.time(SINGLE, plan.seconds))


def sql(plan: Plan) -> None:
    """A hot SKU on 256 connections, on one node and two, beside a transaction an order"""
    on_each_database(plan, hot_sku)


def sql_skus(plan: Plan) -> None:
    """An order for one of 100,000 SKUs, beside a transaction an order"""
    on_each_database(plan, many_skus)


def sql_batches(plan: Plan) -> None:
    """Batches, refusals and reads on each database, and the round trips of a batch"""
    on_each_database(plan, batches_and_reads)


def sql_upkeep(plan: Plan) -> None:
    """Half a million orders migrated to each database and back, then checked and listed"""
    on_each_database(plan, moving_and_upkeep)
