import pytest

from rules.story import play
from support.harness import Harness


@pytest.fixture
def story(tmp_path):
    """Plays rows on an empty shop."""
    with Harness(tmp_path) as harness:
        yield lambda *rows: play(harness, rows)
