"""Nodes on a replicated database, whose URL lists every member and the primary last."""

import pytest

from scripts.databases.mysql_group import MySqlGroup
from scripts.databases.postgres_standby import PostgresWithStandby
from support.clock import wait_until
from support.crowd import Crowd
from support.databases import Database
from support.deployment import Deployment
from support.faults import READS, in_background, only_on, paused, wait_for_readiness
from support.shop import adjustment, order

CLUSTERS = {
    # By default a standby looks for its lost primary only every five seconds.
    "postgres": lambda: PostgresWithStandby({"wal_retrieve_retry_interval": "100ms"}),
    "mysql": MySqlGroup}


@pytest.fixture
def cluster(store):
    with CLUSTERS[store]() as cluster:
        yield cluster


@pytest.fixture
def nodes(cluster, tmp_path):
    database = Database(cluster.primary(), "shop")
    database.server.create_database(database.name)
    with Deployment(tmp_path, database) as deployment:
        yield deployment.start_nodes(store=cluster.url(database.name))


@only_on(*CLUSTERS)
def test_nodes_follow_a_failover_under_load_and_lose_nothing(cluster, nodes):
    crowd = Crowd(nodes.shop)
    with crowd.persisting():
        cluster.kill_primary()
        wait_for_readiness(nodes, 503)
        cluster.fail_over()
        wait_for_readiness(nodes)

    crowd.require_each_write_once()


@only_on("postgres")
def test_a_standby_is_not_used_even_for_reads_when_it_is_all_that_is_left(cluster, nodes):
    nodes.shop.receive({"MUG": 1})
    primary = cluster.kill_primary()
    wait_for_readiness(nodes, 503)
    for node in nodes:
        for path in READS:
            node.shop.get(path).refused("unavailable", 503)
    assert "not the primary" in nodes.log_text()

    primary.start()
    wait_for_readiness(nodes)
    nodes.shop.send(order("o", {"MUG": 1})).expect(201)


@only_on("postgres")
def test_no_node_acknowledges_an_order_that_the_standby_does_not_have(cluster, nodes):
    def cancel_a_wait_for_the_standby():
        return primary.query(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep' "
            "AND application_name = 'holdfast'")

    primary, write = cluster.primary(), order("o", {"MUG": 1})
    nodes.shop.receive({"MUG": 5})
    # The primary keeps a commit whose wait is cancelled, so each repeat finds the order there.
    with paused(cluster.standby):
        for node in (nodes[0], nodes[0], nodes[1]):
            reply = in_background(node.shop.send, write)
            wait_until(lambda: reply.done() or cancel_a_wait_for_the_standby(), "a commit to wait")
            reply.result().refused("unavailable", 503)

    nodes.shop.send(write).expect(200)
    cluster.kill_primary()
    wait_for_readiness(nodes, 503)
    cluster.fail_over()
    wait_for_readiness(nodes)
    assert nodes.shop.counters("MUG") == (5, 1, 0)
    assert nodes.shop.subjects("order.") == ["o"]


@only_on("postgres")
def test_an_old_primary_that_comes_back_is_not_used_even_for_reads(cluster, nodes):
    def receive_on_the_new_primary(node):
        return node.shop.send(adjustment("more", {"MUG": 100})).status < 300

    nodes.shop.receive({"MUG": 1})
    for node in nodes:
        assert node.shop.available("MUG") == 1
    with paused(cluster.primary()):
        cluster.fail_over()
        for node in nodes:
            wait_until(lambda: receive_on_the_new_primary(node), "the node to move")

    for node in nodes:
        assert node.shop.available("MUG") == 101
        node.restart()
        assert node.shop.available("MUG") == 101
