import pytest

from rules.story import play
from support.harness import Harness


@pytest.fixture
def harness(tmp_path):
    with Harness(tmp_path) as harness:
        yield harness


@pytest.fixture
def story(harness):
    """Plays rows on a shop that starts empty."""
    return lambda *rows: play(harness, rows)
