"""Load from wrk, with the requests of load.lua."""

import json
import subprocess
from dataclasses import dataclass

from bench.process import HERE

KEY = "a-key-for-the-benchmark"


@dataclass(frozen=True)
class Load:
    kind: str = "plain"
    connections: int = 256
    batch: int = 0
    number: int = 0


@dataclass(frozen=True)
class Replies:
    replies: int
    refused: int
    lost: int
    seconds: float
    p50_ms: float
    p99_ms: float


def send(url: str, load: Load, seconds: int) -> Replies:
    command = ["wrk", "--threads", "1", "--connections", str(load.connections),
               "--duration", f"{seconds}s", "--timeout", "30s", "--script", str(HERE / "load.lua"),
               url, "--", KEY, load.kind, str(load.batch), str(load.number)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    replies = Replies(**json.loads(output.splitlines()[-1]))
    if replies.lost:
        raise RuntimeError(f"{replies.lost} requests got no reply")
    return replies
