import functools

import pytest

from simulation.lockstep import Lockstep
from simulation.seeds import STEP_COUNT
from simulation.workload import Workload
from support.harness import Harness


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Runs a seed against the model, once however many tests ask for it."""
    @functools.lru_cache(maxsize=64)
    def run(seed):
        with Harness(tmp_path_factory.mktemp("lockstep")) as harness:
            lockstep = Lockstep(harness)
            return lockstep.run(Workload(seed, lockstep.model).steps(STEP_COUNT))

    return run
