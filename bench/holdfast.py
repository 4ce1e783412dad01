"""A Holdfast server with its default settings."""

import contextlib
import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from bench import wrk
from bench.figures import Speed, show, show_speed
from bench.process import BUILD, running, scratch_folder, wait_until

PLENTY = 1_000_000_000


@dataclass(frozen=True)
class Holdfast:
    url: str
    pid: int

    def fetch(self, path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data,
                                         {"Authorization": f"Bearer {wrk.KEY}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return bytes(reply.read())

    def call(self, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(path, body))

    def metric(self, name: str) -> float:
        lines = self.fetch("/metrics").decode().splitlines()
        return next(float(line.split()[1]) for line in lines
                    if line.startswith(f"holdfast_{name} "))

    def show_command(self, label: str, *words: str | Path, into: Path = Path(os.devnull)) -> None:
        environment = os.environ | {"HOLDFAST_URL": self.url, "HOLDFAST_KEY": wrk.KEY}
        started = time.perf_counter()
        with into.open("w") as output:
            subprocess.run([BUILD / "holdfast", *words], env=environment, stdout=output, check=True)
        show(label, f"{time.perf_counter() - started:>9.2f} s")

    def stock(self, skus: list[str], units: int = PLENTY) -> None:
        for start in range(0, len(skus), 5_000):
            lines = [{"sku": sku, "quantity": units} for sku in skus[start:start + 5_000]]
            self.call("/v1/counts", {"id": skus[start], "lines": lines})

    def reserved(self, sku: str) -> int:
        return int(self.call(f"/v1/stock/{sku}")["reserved"])

    def events(self) -> int:
        return int(self.call("/v1/events?cursor=now")["next_cursor"].split("-")[0])

    def time(self, load: wrk.Load, seconds: int, *other_nodes: "Holdfast") -> Speed:
        """Counts a request only if it was answered and left an event in the store.

        Other nodes on the same store each get the same load at the same time.
        """
        events_before = self.events()
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda node: wrk.send(node.url, load, seconds),
                                 [self, *other_nodes]))
        answered = sum(run.replies - run.refused for run in runs) * max(load.batch, 1)
        accepted = min(answered, self.events() - events_before)
        return Speed(accepted / max(run.seconds for run in runs), max(run.p99_ms for run in runs))

    def time_beside_orders(self, work: Callable[[], object], seconds_before: int) -> float:
        """Returns the seconds that the work took, with single orders at full load meanwhile."""
        def timed() -> float:
            started = time.perf_counter()
            work()
            return time.perf_counter() - started

        before = self.time(wrk.Load(), seconds_before)
        meanwhile = []
        with ThreadPoolExecutor() as pool:
            working = pool.submit(timed)
            while not working.done():
                meanwhile.append(self.time(wrk.Load(), 1))
        rates, p99s_ms = [each.rate for each in meanwhile], [each.p99_ms for each in meanwhile]
        show_speed("Orders before", before)
        show_speed("Orders meanwhile, median second", Speed(median(rates), median(p99s_ms)))
        show_speed("Orders meanwhile, worst second", Speed(min(rates), max(p99s_ms)))
        return working.result()


def listening_url(log: Path) -> str | None:
    entries = map(json.loads, log.read_text().split("\n")[:-1])
    return next((entry["url"] for entry in entries if entry["message"] == "listening"), None)


@contextlib.contextmanager
def serving(folder: Path, store: str | None = None,
            config: Path | None = None) -> Iterator[Holdfast]:
    log = folder / "log"
    command: list[str | Path] = [BUILD / "holdfast", "serve", "--data", folder / "data",
                                 "--listen", "127.0.0.1:0", *(["--store", store] if store else []),
                                 *(["--config", str(config)] if config else [])]
    environment = os.environ | {"HOLDFAST_ADMIN_KEY": wrk.KEY}
    with log.open("w") as stderr, running(command, stderr=stderr, env=environment) as process:
        wait_until(lambda: process.poll() is not None or '"listening"' in log.read_text(),
                   "Holdfast")
        if process.poll() is not None or not (url := listening_url(log)):
            raise RuntimeError(f"Holdfast did not start: {log.read_text()}")
        yield Holdfast(url, process.pid)


@contextlib.contextmanager
def fresh(hot_units: int = PLENTY, store: str | None = None) -> Iterator[Holdfast]:
    with scratch_folder() as folder, serving(folder, store) as server:
        server.stock(["HOT"], hot_units)
        yield server
