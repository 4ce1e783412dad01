"""A database that dies, hangs or forgets, under nodes that keep running."""

from contextlib import closing

import pytest

from support.crowd import Crowd
from support.faults import (READS, in_background, only_on, paused, sequence, stopped,
                            wait_for_readiness)
from support.raw_http import RawConnection
from support.shop import ids, order


def require_alive_but_unavailable(node):
    assert node.shop.get("/healthz").status == 200
    assert node.shop.get("/readyz").status == 503
    for reply in [node.shop.send(order("turned-away", {"A": 1})), *map(node.shop.get, READS)]:
        reply.refused("unavailable", 503)
        assert reply.headers["Retry-After"]


def test_nodes_outlast_a_killed_database_and_lose_nothing(server, shop, database):
    crowd = Crowd(shop)
    with crowd.persisting():
        database.server.kill()
        wait_for_readiness(server, 503)
        lines_before = len(server.log())
        for _ in range(25):
            for node in server:
                require_alive_but_unavailable(node)
        # A read that was under way at the kill may yet report it.
        assert len(server.log()) - lines_before < 10, server.log_text()

        database.server.start()
        wait_for_readiness(server)

    crowd.require_each_write_once()
    assert all(node.logged("the store is working again") for node in server)


@only_on("postgres", "mariadb")  # Once for each driver, since the timeouts take 12 seconds.
def test_nodes_give_up_on_a_database_that_hangs_and_return_when_it_does(server, shop, database):
    crowd = Crowd(shop)
    with crowd.persisting():
        with paused(database.server):
            caught = [in_background(node.shop.get, path) for node in server for path in READS]
            wait_for_readiness(server, 503)
            for read in caught:
                read.result().refused("unavailable", 503)
            for node in server:
                require_alive_but_unavailable(node)
        wait_for_readiness(server)

    crowd.require_each_write_once()


@pytest.fixture
def backup(server, database):
    """Has `take` and `restore`. Its copies are temporary tables, so later tests do not get them."""
    schema = "current_schema()" if database.server.scheme == "postgres" else "DATABASE()"
    tables = [table for table, in database.query(
        "SELECT table_name FROM information_schema.tables "
        f"WHERE table_type = 'BASE TABLE' AND table_schema = {schema}")]

    class Backup:
        def take(self):
            for table in tables:
                cursor.execute(f"CREATE TEMPORARY TABLE old_{table} AS SELECT * FROM {table}")

        def restore(self):
            cursor.execute("BEGIN")
            for table in tables:
                cursor.execute(f"DELETE FROM {table}")
                cursor.execute(f"INSERT INTO {table} SELECT * FROM old_{table}")
            cursor.execute("COMMIT")

    with closing(database.server.connect(database.name)) as connection:
        cursor = connection.cursor()
        yield Backup()


def test_a_cursor_past_what_the_database_lost_is_refused_for_good(server, shop, backup):
    shop.receive({"MUG": 9})
    backup.take()
    shop.given(order("lost", {"MUG": 1}))
    kept_cursor, lost_cursor = ids(shop.events())
    backup.restore()

    # The feed is shorter than the cursor, then as long, then longer.
    for order_id in ("first", "second", "third"):
        for node in server:
            node.shop.get("/v1/events", cursor=lost_cursor, wait=300).refused("cursor_lost", 410)
        shop.given(order(order_id, {"MUG": 1}))
    subjects = [event["subject"] for event in shop.events(cursor=kept_cursor)]
    assert subjects == ["first", "second", "third"]


def test_a_node_forgets_what_the_database_lost(server, database, backup):
    witness, other = (node.shop for node in server)
    witness.receive({"MUG": 5})
    backup.take()
    witness.given(order("lost", {"MUG": 3}))
    last_seen_sequence = sequence(database)
    backup.restore()
    witness.get("/v1/orders/lost").expect(404)
    assert witness.available("MUG") == 5

    # The number comes round again, so only the token tells the two histories apart.
    other.given(order("kept", {"MUG": 1}))
    assert sequence(database) == last_seen_sequence
    witness.send(order("lost", {"MUG": 3})).expect(201)
    witness.send(order("kept", {"MUG": 1})).expect(200)
    assert witness.counters("MUG") == (5, 4, 0)


def test_a_long_poll_wakes_for_an_event_from_another_node(server, database):
    listener, writer = server
    writer.shop.receive({"MUG": 1})
    (cursor,) = ids(writer.shop.events())
    with RawConnection(listener) as poll:
        poll.send(poll.head("GET", f"/v1/events?cursor={cursor}&wait=300"))
        # Polls are read in turn, so once this one is answered, the first is waiting.
        assert listener.shop.events(cursor=cursor) == []
        writer.shop.given(order("o", {"MUG": 1}))

        assert poll.read_reply().expect(200)["items"][0]["subject"] == "o"


def test_a_node_finds_the_orders_of_another_however_far_behind_it_is(server, shop, database):
    """Each node has a filter of order ids, which it fills a few thousand at a time."""
    shop.receive({"MUG": 10_000})
    writes = [order(str(number), {"MUG": 1}) for number in range(5_000)]
    with stopped(server[1]):
        server[0].shop.given_many(writes)
    for _ in range(4):
        assert {reply["status"] for reply in server[1].shop.send_batch(writes)} == {200}
