import pytest

from rules.story import play


@pytest.fixture
def story(harness):
    """Plays rows on a shop that starts empty."""
    return lambda *rows: play(harness, rows)
