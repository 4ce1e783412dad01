"""The baseline: Redis doing the same work at the same durability."""

import csv
import functools
import shutil
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.figures import Speed
from bench.process import BUILD, HERE, running, scratch_folder, wait_until

UNITS = 1_000_000_000


@dataclass(frozen=True)
class Redis:
    server: Path
    tools: Path

    def version(self) -> str:
        words = subprocess.check_output([self.server, "--version"], text=True).split()
        return next(word[2:] for word in words if word.startswith("v="))

    def time(self, connections: int, pipeline: int, orders: int) -> Speed:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])

        def call(*words: str) -> str:
            return subprocess.run([self.tools / "redis-cli", "-p", port, *words],
                                  capture_output=True, text=True).stdout.strip()

        # No snapshots and no rewrites, which could only slow it.
        settings = ["--bind", "127.0.0.1", "--port", port, "--appendonly", "yes", "--appendfsync",
                    "always", "--save", "", "--auto-aof-rewrite-percentage", "0"]
        with (scratch_folder() as folder,
              running([self.server, *settings], cwd=folder, stdout=subprocess.DEVNULL)):
            wait_until(lambda: call("PING") == "PONG", "Redis")
            call("SET", "stock:HOT", str(UNITS))
            script = call("SCRIPT", "LOAD", (HERE / "baseline.lua").read_text())
            report = subprocess.check_output(
                [self.tools / "redis-benchmark", "-p", port, "--csv", "-c", str(connections),
                 "-P", str(pipeline), "-n", str(orders), "-r", "1000000000", "EVALSHA", script, "4",
                 "order:__rand_int____rand_int__", "stock:HOT", "deadlines", "movements",
                 "__rand_int__"], text=True)
            accepted = UNITS - int(call("GET", "stock:HOT"))
        row = next(csv.DictReader(report.splitlines()))
        return Speed(float(row["rps"]) * min(1, accepted / orders), float(row["p99_latency_ms"]))


def from_debian() -> Redis:
    # Debian's redis-server is a link to this, which acts on the name that it is called by.
    link = BUILD / "redis-server"
    if not link.is_symlink():
        link.symlink_to("/usr/bin/redis-check-rdb")
    return Redis(link, Path("/usr/bin"))


def from_conda_forge() -> Redis:
    prefix = BUILD.parent / "redis"
    if not (prefix / "bin/redis-server").exists():
        print(f"Installing conda-forge's redis-server in {prefix}", flush=True)
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix),
                        "--channel", "conda-forge", "redis-server"], check=True)
    return Redis(prefix / "bin/redis-server", prefix / "bin")


@functools.cache
def builds() -> list[Redis]:
    return [from_debian(), *([from_conda_forge()] if shutil.which("micromamba") else [])]
