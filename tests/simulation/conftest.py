import functools

import pytest

from simulation.lockstep import Lockstep
from simulation.seeds import STEP_COUNT
from support.harness import Harness


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Runs a seed against the model, once however many tests ask for it."""
    @functools.lru_cache(maxsize=64)
    def run(seed, step_count=STEP_COUNT):
        with Harness(tmp_path_factory.mktemp("lockstep")) as harness:
            return Lockstep(harness).run(seed, step_count)

    return run
