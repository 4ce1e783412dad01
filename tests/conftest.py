"""Fixtures for tests that run real servers. Each such test runs once for every store."""

import functools
import os
import shutil
from contextlib import ExitStack, contextmanager, nullcontext

import pytest

pytest.register_assert_rewrite("support")

# Only later imports are rewritten.
from scripts.databases import SERVERS  # noqa: E402
from support.databases import DatabasePool  # noqa: E402
from support.deployment import Deployment  # noqa: E402
from support.harness import Harness  # noqa: E402

STORES = ["embedded", *SERVERS]


def pytest_configure(config):
    for marker in ["one_node: `server` is one process, on SQL stores too",
                   "one_store: the store plays no part in it, so it runs on the embedded one alone",
                   "stores(*names): it runs on these stores, whatever its module says"]:
        config.addinivalue_line("markers", marker)


def stores_of(item):
    if marker := item.get_closest_marker("stores"):
        return marker.args
    if item.get_closest_marker("one_store"):
        return ["embedded"]
    return SERVERS if {"database", "new_database"} & set(item.fixturenames) else STORES


def pytest_collection_modifyitems(items):
    def suits_its_store(item):
        store = item.callspec.params.get("store") if hasattr(item, "callspec") else None
        return store is None or store in stores_of(item)

    items[:] = filter(suits_its_store, items)


@pytest.fixture(scope="session", params=STORES)
def store(request):
    if request.param in SERVERS and (reason := SERVERS[request.param].why_unavailable()):
        (pytest.fail if os.environ.get("HOLDFAST_REQUIRE_MYSQL") else pytest.skip)(reason)
    return request.param


@pytest.fixture(scope="session")
def pool_of():
    """Starts a store's database server when it is first asked for."""
    with ExitStack() as stack:
        @functools.cache
        def pool_of(store):
            kind = SERVERS[store]
            return DatabasePool(stack.enter_context(kind(kind.test_settings)))

        yield pool_of


@contextmanager
def deployed(store, pool_of, folder):
    with (pool_of(store).emptied() if store in SERVERS else nullcontext() as database,
          Deployment(folder, database) as deployment):
        yield deployment
    # RocksDB sets aside tens of megabytes for each log, and pytest keeps its last three runs.
    shutil.rmtree(folder / "data", ignore_errors=True)


def start_usual_server(deployment, request):
    if deployment.database and not request.node.get_closest_marker("one_node"):
        return deployment.start_nodes()
    return deployment.start()


@pytest.fixture
def deployment(store, pool_of, tmp_path):
    """For a test that chooses its server's options, or wants several."""
    with deployed(store, pool_of, tmp_path) as deployment:
        yield deployment


@pytest.fixture
def database(deployment):
    """The one behind `deployment`. Later tests get its tables, so change only their rows."""
    return deployment.database


@pytest.fixture
def new_database(store, pool_of):
    """One with no tables, for `Deployment(folder, new_database)`."""
    with pool_of(store).new() as database:
        yield database


@pytest.fixture
def harness(deployment, tmp_path):
    with Harness(tmp_path, deployment.database) as harness:
        yield harness


@pytest.fixture
def server(deployment, request):
    """On a SQL store, two nodes."""
    return start_usual_server(deployment, request)


@pytest.fixture
def shop(server):
    """A client of a new, empty server."""
    return server.shop


@pytest.fixture(scope="module")
def module_server(store, pool_of, tmp_path_factory, request):
    """One server for a whole table of cases, which must not depend on each other."""
    with deployed(store, pool_of, tmp_path_factory.mktemp("module")) as deployment:
        yield start_usual_server(deployment, request)
