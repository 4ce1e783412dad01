"""A story is a table. Each row has what happens in words, the action, the status or refusal code
that it gets (None for an action with no reply), and then any number of checks from checks.py."""

from typing import NamedTuple

from support.harness import Harness, Request, Response, differences


class Scene(NamedTuple):
    harness: Harness
    response: Response
    events: list  # Of this row.


def play_rows(harness, rows):
    for words, action, outcome, *checks in rows:
        response = harness.request(*action) if isinstance(action, Request) else action(harness)
        got = response and (response.body.get("code") if isinstance(outcome, str)
                            else response.status)
        assert got == outcome, f"{words}: expected {outcome}, got {response}"
        scene = Scene(harness, response, harness.new_events())
        found = [difference for check in checks for difference in differences(*check(scene))]
        assert not found, f"{words}: {'; '.join(found)}"


def play(harness, rows):
    play_rows(harness, rows)
    assert harness.get("/v1/check")["findings"] == []
