"""Ways to get in a node's way, and to see what it does about it."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from support.clock import wait_until
from support.metrics import figures

LOCK_HEAD = "SELECT 1 FROM holdfast_head FOR UPDATE"

# One for each way in which a node reads: the engine's snapshots, the lists and the feed.
READS = ["/v1/stock/MUG", "/v1/orders", "/v1/events"]


def only_on(*stores):
    return pytest.mark.parametrize("store", stores, indirect=True)


def in_background(function, *arguments):
    """Returns a future, for a request that the test is about to keep waiting."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    return future


def sequence(database):
    """Rises with each batch that is written."""
    return database.query("SELECT sequence FROM holdfast_head")[0][0]


def retried_batches(node):
    return figures(node.shop)["retried_batches_total"]


def wait_for_readiness(nodes, status=200):
    wait_until(lambda: all(node.shop.get("/readyz").status == status for node in nodes),
               f"/readyz to be {status}")


@contextmanager
def stopped(node):
    node.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.process.send_signal(signal.SIGCONT)


@contextmanager
def paused(database_server):
    database_server.pause()
    try:
        yield
    finally:
        database_server.resume()


@contextmanager
def outside_transaction(database, *statements):
    """Keeps the statements' locks until leaving, and then undoes them. Yields its cursor."""
    with closing(database.server.connect(database.name)) as connection:
        cursor = connection.cursor()
        for statement in ("BEGIN", *statements):
            cursor.execute(statement)
        yield cursor
        cursor.execute("ROLLBACK")


def wait_for_a_blocked_session(database):
    def on_postgres():
        return database.query("SELECT 1 FROM pg_locks WHERE NOT granted")

    def on_mysql():
        # Not innodb_trx, which is never refreshed while it is being polled.
        status = database.query("SHOW ENGINE INNODB STATUS")[0][2]
        return "TRX HAS BEEN WAITING" in status.rpartition("\nTRANSACTIONS\n")[2] or database.query(
            "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'")

    wait_until(on_postgres if database.server.scheme == "postgres" else on_mysql,
               "a session to wait for a lock")
