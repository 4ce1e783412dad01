"""A Holdfast server with its default settings."""

import contextlib
import json
import os
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import wrk
from bench.figures import Speed
from bench.process import BUILD, running, scratch_folder, wait_until

PLENTY = 1_000_000_000


@dataclass(frozen=True)
class Holdfast:
    url: str
    pid: int

    def call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data,
                                         {"Authorization": f"Bearer {wrk.KEY}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def stock(self, skus: list[str], units: int = PLENTY) -> None:
        for start in range(0, len(skus), 5_000):
            lines = [{"sku": sku, "quantity": units} for sku in skus[start:start + 5_000]]
            self.call("/v1/counts", {"id": skus[start], "lines": lines})

    def reserved(self, sku: str) -> int:
        return int(self.call(f"/v1/stock/{sku}")["reserved"])

    def events(self) -> int:
        return int(self.call("/v1/events?cursor=now")["next_cursor"].split("-")[0])

    def time(self, load: wrk.Load, seconds: int) -> Speed:
        """Counts a request only if it was answered and left an event in the store."""
        events_before = self.events()
        replies = wrk.send(self.url, load, seconds)
        answered = (replies.replies - replies.refused) * max(load.batch, 1)
        accepted = min(answered, self.events() - events_before)
        return Speed(accepted / replies.seconds, replies.p99_ms)


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[Holdfast]:
    log = folder / "log"
    command: list[str | Path] = [BUILD / "holdfast", "serve", "--data", folder / "data",
                                 "--listen", "127.0.0.1:0"]
    environment = os.environ | {"HOLDFAST_ADMIN_KEY": wrk.KEY}
    with log.open("w") as stderr, running(command, stderr=stderr, env=environment) as process:
        wait_until(lambda: log.read_text().endswith("\n"), "Holdfast")
        first_line = json.loads(log.read_text().splitlines()[0])
        if "url" not in first_line:
            raise RuntimeError(f"Holdfast did not start: {first_line}")
        yield Holdfast(first_line["url"], process.pid)


@contextlib.contextmanager
def fresh(hot_units: int = PLENTY) -> Iterator[Holdfast]:
    with scratch_folder() as folder, serving(folder) as server:
        server.stock(["HOT"], hot_units)
        yield server
