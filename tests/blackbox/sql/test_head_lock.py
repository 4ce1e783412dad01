"""What needs the head row and what does not, shown by a session that locks rows from outside."""

from support.clock import sleep_past, wait_until
from support.faults import (LOCK_HEAD, READS, in_background, only_on, outside_transaction,
                            retried_batches, sequence, wait_for_a_blocked_session)
from support.metrics import figures
from support.raw_http import RawConnection
from support.shop import action, ids, order, statuses

LOCK_MUG = "SELECT 1 FROM holdfast_items WHERE id = 'MUG' FOR UPDATE"


def sell_out(server, **fields):
    """Returns the order that took the last MUG, once each node has refused another."""
    server.shop.receive({"MUG": 1})
    winner = server.shop.given(order("winner", {"MUG": 1}, **fields))
    for node in server:
        node.shop.send(order("first-loser", {"MUG": 1})).refused("out_of_stock")
    return winner


def flood(shop):
    """One by one, and then all at once."""
    writes = [order(f"loser{number}", {"MUG": 1}) for number in range(100)]
    for reply in [*map(shop.send, writes), *shop.race(writes)]:
        reply.refused("out_of_stock")


def test_reads_answer_while_a_write_on_their_node_waits_for_the_head(server, database):
    shop = server[0].shop
    shop.receive({"MUG": 5})
    shop.given(order("old", {"MUG": 1}))
    with outside_transaction(database, LOCK_HEAD):
        write = in_background(shop.send, order("new", {"MUG": 2}))
        wait_for_a_blocked_session(database)

        assert shop.state("old") == "reserved"
        assert shop.available("MUG") == 4
        shop.get("/v1/availability", sku="MUG").expect(200)
        shop.send(order("dry", {"MUG": 4}), dry_run="true").expect(201)
        shop.send(order("dry", {"MUG": 5}), dry_run="true").refused("out_of_stock")
        assert ids(shop.list("/v1/orders")) == shop.subjects("order.") == ["old"]
        shop.require_no_drift()
        assert not write.done()

    write.result().expect(201)
    assert shop.available("MUG") == 2


def test_a_flood_of_sold_out_requests_neither_writes_nor_needs_the_head(server, shop, database):
    sell_out(server)
    before = sequence(database)
    flood(shop)
    assert sequence(database) == before

    with outside_transaction(database, LOCK_HEAD):
        flood(shop)
        for path in READS:
            shop.get(path).expect(200)


@only_on("postgres")
def test_a_flood_of_sold_out_requests_uses_up_no_transaction_ids(server, shop, database):
    def last_to_lock_the_head_and_next_id():
        return database.query("SELECT xmax::text, txid_snapshot_xmax(txid_current_snapshot()) "
                              "FROM holdfast_head")[0]

    sell_out(server)
    locker_before, id_before = last_to_lock_the_head_and_next_id()
    flood(shop)
    locker_after, id_after = last_to_lock_the_head_and_next_id()

    assert locker_after == locker_before
    # Autovacuum takes one for each table that it analyses.
    assert id_after - id_before < 50


def test_stock_that_comes_back_is_sold_at_once_on_either_node(server, shop, database):
    sell_out(server)
    holder = "winner"
    for number, (giver, taker) in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)]):
        assert statuses(shop.race([order("loser", {"MUG": 1})] * 10)) == {409: 10}
        server[giver].shop.given(action(holder, "cancel"))
        holder = f"winner{number}"
        server[taker].shop.send(order(holder, {"MUG": 1})).expect(201)


def test_a_hold_that_has_expired_is_no_reason_to_say_sold_out(server, database):
    node = server[0]
    hold = sell_out(server, hold_seconds=2)
    with RawConnection(node) as buyer:
        # With the head locked no node can end the hold, so every snapshot still has it.
        with outside_transaction(database, LOCK_HEAD):
            sleep_past(hold["expires_at"])
            buyer.send(buyer.post(order("next", {"MUG": 1})))
            # This read queues behind the order, so the order has met a snapshot by its end.
            node.shop.get("/v1/warehouses/main")

        buyer.read_reply().expect(201)
    assert node.shop.state("winner") == "expired"


def test_a_batch_that_times_out_on_a_locked_item_is_tried_again(server, database):
    node = server[0]
    node.shop.receive({"MUG": 5})
    with outside_transaction(database, LOCK_MUG):
        write = in_background(node.shop.send, order("o", {"MUG": 1}))
        wait_until(lambda: retried_batches(node) >= 1, "the lock to time out")
        assert not write.done()

    write.result().expect(201)
    assert node.shop.counters("MUG") == (5, 1, 0)
    assert node.shop.subjects("order.") == ["o"]


def test_a_batch_that_loses_a_deadlock_is_tried_again(server, database):
    node = server[0]
    node.shop.receive({"MUG": 5, **{f"BALLAST{number}": 1 for number in range(100)}})
    # PostgreSQL ends the session that looks for the deadlock, and InnoDB the one that wrote less.
    be_spared = ("SET deadlock_timeout = '1min'" if database.server.scheme == "postgres"
                 else "UPDATE holdfast_items SET safety_stock = 1")
    with outside_transaction(database, be_spared, LOCK_MUG) as outsider:
        write = in_background(node.shop.send, order("o", {"MUG": 1}))
        wait_for_a_blocked_session(database)
        outsider.execute(LOCK_HEAD)

    write.result().expect(201)
    assert retried_batches(node) >= 1
    assert node.shop.counters("MUG") == (5, 1, 0)
    assert node.shop.subjects("order.") == ["o"]


@only_on("postgres")
def test_a_node_is_not_ready_while_its_database_reads_but_does_not_write(deployment, database):
    node = deployment.start()
    node.shop.receive({"MUG": 1})
    database.query("ALTER TABLE holdfast_head ADD CONSTRAINT stuck CHECK (false) NOT VALID")
    try:
        for _ in range(2):
            node.shop.send(order("o", {"MUG": 1})).refused("unavailable", 503)
        failed = figures(node.shop)["failed_batches_total"]
        wait_until(lambda: figures(node.shop)["failed_batches_total"] > failed, "a poll")
        assert node.shop.get("/readyz").status == 503
    finally:
        database.query("ALTER TABLE holdfast_head DROP CONSTRAINT stuck")
    wait_until(lambda: node.shop.get("/readyz").status == 200, "readiness")
