"""The baseline: the same database server, with a transaction for each order."""

import contextlib
import os
import re
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.figures import Speed
from bench.holdfast import PLENTY
from bench.process import HERE
from scripts.databases import postgres
from scripts.databases.server import HOST, PASSWORD, USER, DatabaseServer


@dataclass(frozen=True)
class Run:
    seconds: float
    p99_ms: float


@contextlib.contextmanager
def fresh_database(server: DatabaseServer) -> Iterator[str]:
    name = f"bench{uuid.uuid4().hex}"
    server.create_database(name)
    yield name
    server.drop_database(name)


def sku_names(count: int) -> list[str]:
    return [f"SKU-{number + 1}" for number in range(count)]


def set_up(server: DatabaseServer, database: str, skus: int) -> None:
    statements = (HERE / f"baseline.{server.scheme}.sql").read_text().split("\n\n")
    levels = ",".join(f"('{sku}',{PLENTY})" for sku in ["HOT", *sku_names(skus)])
    with contextlib.closing(server.connect(database, as_admin=False)) as connection:
        for statement in [*statements, f"INSERT INTO stock VALUES {levels}"]:
            connection.cursor().execute(statement)


def figure(report: str, label: str) -> float:
    return float(re.findall(rf"{label} +([\d.]+)", report)[0])


def run_sysbench(server: DatabaseServer, database: str, skus: int, clients: int,
                 seconds: int) -> Run:
    login = {"host": HOST, "port": server.port, "user": USER, "password": PASSWORD, "db": database}
    report = subprocess.check_output(
        ["sysbench", HERE / "sysbench.lua", "--db-driver=mysql", f"--skus={skus}",
         *(f"--mysql-{name}={value}" for name, value in login.items()),
         f"--threads={clients}", f"--time={seconds}", "--percentile=99", "run"], text=True)
    return Run(figure(report, "total time:"), figure(report, "99th percentile:"))


def run_pgbench(server: DatabaseServer, database: str, skus: int, clients: int,
                seconds: int) -> Run:
    """With many SKUs, PostgreSQL is an eighth faster under pgbench than under sysbench."""
    # Logging in counts against its time limit, though not against its rate.
    seconds += clients // 50
    with tempfile.TemporaryDirectory() as folder:
        report = subprocess.check_output(
            [postgres.program("pgbench"), "--no-vacuum", "--protocol=prepared",
             f"--file={HERE / 'pgbench.sql'}", f"--define=skus={skus}", f"--client={clients}",
             f"--jobs={min(clients, os.cpu_count() or 1)}", f"--time={seconds}", "--log",
             f"--log-prefix={folder}/latencies", server.url(database)], text=True)
        latencies_us = sorted(int(line.split()[2]) for log in Path(folder).iterdir()
                              for line in log.read_text().splitlines())
    return Run(figure(report, "actually processed:") / figure(report, "tps ="),
               latencies_us[len(latencies_us) * 99 // 100] / 1_000)


def time(server: DatabaseServer, skus: int, clients: int, seconds: int) -> Speed:
    """Orders one of `skus` SKUs, or with 0, the hot one. Counts only the orders that are stored."""
    drive = run_pgbench if server.scheme == "postgres" else run_sysbench
    with fresh_database(server) as database:
        set_up(server, database, skus)
        run = drive(server, database, skus, clients, seconds)
        ((stored,),) = server.query("SELECT count(*) FROM orders", database=database)
    return Speed(stored / run.seconds, run.p99_ms)
