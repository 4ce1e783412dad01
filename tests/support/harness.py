"""Drives tests/harness: the real server with no sockets, a clock moved by hand and a store that
fails on request. Quantities are int or Decimal, and times in requests may be datetimes."""

import json
import select
import subprocess
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, NamedTuple

from support.server import holdfast_binary

START = datetime(2030, 1, 1, tzinfo=timezone.utc)
HANG_SECONDS = 120


class Request(NamedTuple):
    """A POST, or a GET if it has no body."""

    target: str
    body: Any = None


class Response(NamedTuple):
    status: int
    body: Any


def at(seconds):
    """The time that many seconds after the clock's start."""
    return START + timedelta(milliseconds=round(seconds * 1000))


def to_wire(value):
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    # A quantity has at most 14 digits, so the shortest form of its float is exact.
    return float(value)


def differences(expected, got, path=""):
    """Where `got` departs from `expected`. Objects may have more fields than were expected."""
    if isinstance(expected, dict) and isinstance(got, dict):
        return [found for key, value in expected.items()
                for found in differences(value, got.get(key), f"{path}.{key}")]
    if isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        return [found for index, pair in enumerate(zip(expected, got))
                for found in differences(*pair, f"{path}[{index}]")]
    if isinstance(expected, datetime):
        expected = to_wire(expected)
    return [] if expected == got else [f"{path}: expected {expected!r}, got {got!r}"]


class Harness:
    def __init__(self, directory, database=None):
        command = [holdfast_binary().with_name("harness"), directory]
        self._process = subprocess.Popen(command + ([database.url] if database else []),
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._event_cursor = None

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        if error_type:
            self._process.kill()
        self._process.communicate(timeout=HANG_SECONDS)
        # Sanitizers report at exit.
        assert error_type or self._process.returncode == 0

    def send(self, requests):
        """Runs the requests as one engine batch. Lists, events and the check must go alone."""
        answer = self._ask("send", requests=[
            {"method": "GET" if body is None else "POST", "target": target,
             "body": None if body is None else json.dumps(body, default=to_wire)}
            for target, body in requests])
        return [Response(**response) for response in answer["responses"]]

    def request(self, target, body=None):
        return self.send([Request(target, body)])[0]

    def get(self, target):
        status, body = self.request(target)
        assert status == 200, (target, body)
        return body

    def list_all(self, target):
        target += "&limit=100" if "?" in target else "?limit=100"
        page = self.get(target)
        items = page["items"]
        while page["next_cursor"]:
            page = self.get(f"{target}&cursor={page['next_cursor']}")
            items += page["items"]
        return items

    def new_events(self):
        """The events since the last call."""
        events = []
        while True:
            cursor = f"&cursor={self._event_cursor}" if self._event_cursor else ""
            page = self.get(f"/v1/events?limit=1000{cursor}")
            self._event_cursor = page["next_cursor"]
            if not page["items"]:
                return events
            events += page["items"]

    def set_clock(self, now):
        """Timers that fall due run with the next batch, or on `run_timers`."""
        self._ask("clock", now=to_wire(now))

    def run_timers(self):
        self._ask("timers")

    def restart(self):
        self._ask("restart")

    def fail_store(self, at_call, commit_lands=False):
        """Fails the store once, at that call from now (0 for never), and counts calls afresh."""
        self._ask("fail", at_call=at_call, commit_lands=commit_lands)

    def store_calls(self):
        """`calls` and `failed` since `fail_store`, and `commits` since the start."""
        return self._ask("calls")

    def plant(self, fault, id, units=0):
        """Writes one of the faults of tests/harness/faults.h into the store, for the check."""
        self._ask("plant", fault=fault, id=id, units=units)

    def _ask(self, op, **arguments):
        self._process.stdin.write(json.dumps({"op": op, **arguments}).encode() + b"\n")
        self._process.stdin.flush()
        ready, _, _ = select.select([self._process.stdout], [], [], HANG_SECONDS)
        assert ready, f"the harness hung on {op} {arguments}"
        line = self._process.stdout.readline()
        assert line, f"the harness exited with {self._process.wait()} on {op} {arguments}"
        return json.loads(line, parse_float=Decimal)
