"""How requests fall into batches must not show. The recording had one request to a batch."""

import pytest

from simulation.recording import modelled, whole_state
from simulation.seeds import SEEDS
from simulation.workload import SetClock
from support.harness import Response


def send_as_engine_batch(harness, requests):
    return harness.send(requests)


def send_as_batch_request(harness, requests):
    status, body = harness.request("/v1/batch", {
        "requests": [{"path": target, "body": body} for target, body in requests]})
    assert status == 200, body
    return [Response(**response) for response in body["responses"]]


def without_schedule(body):
    """A retry that has fallen due may run just after the requests that share its timer's batch."""
    if "items" in body:
        return [without_schedule(item) for item in body["items"]]
    return {key: value for key, value in body.items() if key not in ("attempts", "next_attempt_at")}


@pytest.mark.parametrize("send, size", [
    (send_as_engine_batch, 1), (send_as_engine_batch, 7), (send_as_engine_batch, 64),
    (send_as_batch_request, 64)])
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_replies_events_and_state_do_not_depend_on_batching(record, harness, seed, send, size):
    recording = record(seed)
    for group, responses in recording.in_batches(size):
        if responses:
            for request, got, expected in zip(group, send(harness, group), responses,
                                              strict=True):
                assert got.status == expected.status, request
                assert without_schedule(got.body) == without_schedule(expected.body), request
            continue
        # Timers share a batch with the requests after the clock move, if there are any.
        harness.run_timers()
        if isinstance(group, SetClock):
            harness.set_clock(group.now)
        else:
            harness.restart()
    harness.run_timers()
    assert modelled(harness.new_events()) == recording.events
    assert whole_state(harness) == recording.end_state
    assert harness.get("/v1/check")["findings"] == []
