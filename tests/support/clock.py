"""Real time, since a black-box test cannot move the server's clock."""

import time
from datetime import datetime, timedelta, timezone

PATIENCE_SECONDS = 30


def from_now(**duration):
    """A time in the form that replies use."""
    instant = datetime.now(timezone.utc) + timedelta(**duration)
    return instant.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def sleep_past(instant):
    remaining = datetime.fromisoformat(instant) - datetime.now(timezone.utc)
    time.sleep(max(0, remaining.total_seconds()) + 0.005)


def wait_until(condition, what, seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value. The deadline only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result
