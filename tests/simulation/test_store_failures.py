"""The store fails, or loses its answer to a commit. Callers get 503 and send the same again."""

import itertools

import pytest

from simulation import promises
from simulation.lockstep import Lockstep
from simulation.recording import modelled, whole_state
from simulation.seeds import SEEDS
from simulation.workload import GOODS, Restart, SetClock
from support.harness import Harness, Request, at

ONE_A = [{"sku": "A", "quantity": 1}]
SHORT_RUN = [
    Request("/v1/adjustments",
            {"id": "in", "reason": "purchase", "lines": [{"sku": "A", "delta": 1}]}),
    Request("/v1/orders", {"id": "slow", "lines": ONE_A, "hold_seconds": 5}),
    Request("/v1/orders", {"id": "next", "lines": ONE_A, "wait_seconds": 60}),
    SetClock(at(5)),
    Request("/v1/orders/slow/confirm", {"payment": "late"}),
    Request("/v1/orders/next/confirm", {"payment": "prompt"}),
    Request("/v1/returns", {"id": "back", "order": "next", "lines": ONE_A}),
    Request("/v1/orders/next/ship", {"id": "out"}),
]
# These have no id, so sending one again is a second change, to the same values.
EVENTS_OF_SETTINGS = {f"holdfast.{name}" for name in (
    "item.changed", "warehouse.changed", "sale.changed", "holds.extended")}


def once_only(events):
    return [event for event in modelled(events) if event["type"] not in EVENTS_OF_SETTINGS]


class Caller:
    """Plays a recording to a store that may fail, and checks what can be seen after each try."""

    def __init__(self, harness):
        self.harness = harness
        self.events = []
        self.failure_count = 0
        self.landed_count = 0

    def look(self):
        """Through the engine's cache, and from the store."""
        self.events += self.harness.new_events()
        return (self.harness.send([Request(f"/v1/stock/{sku}") for sku in GOODS]),
                self.harness.list_all("/v1/stock"), len(self.events))

    def attempt(self, group, expected):
        """Gives `answered`, `lost`, or `landed` for a batch that was stored but got 503."""
        before = self.harness.store_calls()
        if isinstance(group, Restart):
            self.harness.restart()
        elif isinstance(group, SetClock):
            self.harness.set_clock(group.now)
            self.harness.run_timers()
        responses = expected and self.harness.send(group)
        after = self.harness.store_calls()
        if after["failed"] == before["failed"]:
            assert responses == expected, group
            return "answered"
        self.failure_count += 1
        for response, undisturbed in zip(responses or [], expected or []):
            # A malformed request is refused before it gets to the store.
            assert response.body["code"] == "unavailable" or response == undisturbed
            assert response.status in (503, 400), group
        if after["commits"] == before["commits"]:
            return "lost"
        return "landed"

    def repeat_landed(self, group, expected):
        if expected is None:
            self.harness.run_timers()
        elif len(group) == 1:
            self.landed_count += 1
            (status, body), (first_status, first_body) = self.harness.send(group)[0], expected[0]
            assert status == (409 if first_status == 409 else 200), group
            assert (body.get("id"), body.get("state")) == (
                first_body.get("id"), first_body.get("state"))
        # A longer batch is not sent again: what it refused early on might now be accepted.

    def check_end(self, recording):
        self.harness.fail_store(at_call=0)
        assert whole_state(self.harness) == recording.end_state
        assert once_only(self.events + self.harness.new_events()) == once_only(recording.events)
        promises.check_no_drift(self.harness)


@pytest.mark.parametrize("commit_lands", [False, True])
def test_one_failure_at_any_call_of_a_run_changes_nothing(tmp_path, commit_lands):
    with Harness(tmp_path / "undisturbed") as harness:
        recording = Lockstep(harness).run(SHORT_RUN)
    landed_count = 0
    for call in itertools.count(1):
        with Harness(tmp_path / str(call)) as harness:
            caller = Caller(harness)
            harness.fail_store(call, commit_lands)
            for group, expected in recording.in_batches(1):
                outcome = caller.attempt(group, expected)
                if outcome == "lost":
                    assert caller.attempt(group, expected) == "answered"
                elif outcome == "landed":
                    caller.repeat_landed(group, expected)
            caller.check_end(recording)
        landed_count += caller.landed_count
        if not caller.failure_count:
            break
    assert call > len(recording.steps)
    assert (landed_count > 0) == commit_lands


@pytest.mark.parametrize("commit_lands", [False, True])
@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("seed", SEEDS[::10])
def test_every_call_of_every_batch_fails_in_turn(record, tmp_path, seed, size, commit_lands):
    recording = record(seed)
    with Harness(tmp_path) as harness:
        caller = Caller(harness)
        for group, expected in recording.in_batches(size):
            harness.fail_store(at_call=0)
            before = caller.look()
            for call in itertools.count(1):
                harness.fail_store(call, commit_lands)
                outcome = caller.attempt(group, expected)
                if outcome != "lost":
                    break
                # A read would run the timers that are due.
                if not isinstance(group, SetClock):
                    assert caller.look() == before, f"call {call} of {group} left a trace"
            if outcome == "landed":
                caller.repeat_landed(group, expected)
        caller.check_end(recording)
    assert caller.failure_count > len(recording.in_batches(size))
