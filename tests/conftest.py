"""Fixtures for tests that run real servers. Each such test runs once for every store."""

import shutil
from contextlib import contextmanager, nullcontext

import pytest

pytest.register_assert_rewrite("support")

from support.server import Deployment  # noqa: E402 (only later imports are rewritten)

# For each store, a context manager that makes an empty one and gives the `serve` options that
# name it. A new store needs only a row here.
STORES = {
    "embedded": lambda: nullcontext({}),
}


@pytest.fixture(scope="session", params=STORES)
def store(request):
    return request.param


@contextmanager
def deployed(store, folder):
    with STORES[store]() as options, Deployment(folder, options) as deployment:
        yield deployment
    # RocksDB sets aside tens of megabytes for each log, and pytest keeps its last three runs.
    shutil.rmtree(folder / "data", ignore_errors=True)


@pytest.fixture
def deployment(store, tmp_path):
    """For a test that chooses its server's options, or wants several."""
    with deployed(store, tmp_path) as deployment:
        yield deployment


@pytest.fixture
def server(deployment):
    return deployment.start()


@pytest.fixture
def shop(server):
    """A client of a new, empty server."""
    return server.shop


@pytest.fixture(scope="module")
def module_server(store, tmp_path_factory):
    """One server for a whole table of cases, which must not depend on each other."""
    with deployed(store, tmp_path_factory.mktemp("module")) as deployment:
        yield deployment.start()
