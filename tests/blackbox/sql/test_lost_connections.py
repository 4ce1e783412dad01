"""Trouble between a node and the database: cut connections, and commits that go astray."""

import pytest

from support.clock import wait_until
from support.crowd import Crowd
from support.deployment import Deployment
from support.faults import (LOCK_HEAD, READS, in_background, only_on, outside_transaction, paused,
                            retried_batches, sequence, stopped, wait_for_a_blocked_session,
                            wait_for_readiness)
from support.proxy import Proxy
from support.shop import order


@pytest.fixture
def proxy(database):
    with Proxy(database.server) as proxy:
        yield proxy


@pytest.fixture
def deployment_behind(proxy, database, tmp_path):
    """Unlike `deployment`, it ends before the proxy, which its last check needs."""
    with Deployment(tmp_path, database) as deployment:
        yield deployment


@pytest.fixture
def node(deployment_behind, proxy, database):
    """Reaches the database through the proxy. One MUG is in stock."""
    node = deployment_behind.start(store=proxy.url(database.name))
    node.shop.receive({"MUG": 1})
    return node


@pytest.fixture
def other_node(deployment_behind):
    """Reaches the database directly."""
    return deployment_behind.start()


@pytest.mark.parametrize("spoil, status_of_repeat",
                         [(Proxy.drop_commit, 201), (Proxy.drop_commit_reply, 200)],
                         ids=["commit", "reply"])
def test_a_commit_in_doubt_is_a_503_and_its_repeat_counts_once(node, proxy, database, spoil,
                                                               status_of_repeat):
    write = order("o", {"MUG": 1})
    fault = spoil(proxy)
    node.shop.send(write).refused("unavailable", 503)
    fault.wait()
    before = sequence(database)

    # A commit that was not seen to succeed may be on no replica. A later one takes it along.
    node.shop.send(write).expect(status_of_repeat)
    assert sequence(database) == before + 1
    node.shop.send(write).expect(200)
    assert sequence(database) == before + 1
    assert node.shop.counters("MUG") == (1, 1, 0)
    assert node.shop.subjects("order.") == ["o"]


def test_a_repeat_writes_the_head_unless_this_node_wrote_it_last(node, other_node, database):
    write = order("o", {"MUG": 1})
    node.shop.send(write).expect(201)
    for story, asked, batches in [
        ("the node that committed it", node, 0),
        ("a node that did not see that", other_node, 1),
        ("which has now seen a later commit", other_node, 0),
        ("which the first has not", node, 1),
    ]:
        before = sequence(database)
        asked.shop.send(write).expect(200)
        assert sequence(database) - before == batches, story
    assert node.shop.subjects("order.") == ["o"]


def test_commits_that_go_astray_under_load_count_once(deployment_behind, proxy, database):
    nodes = deployment_behind.start_nodes(store=proxy.url(database.name))
    crowd = Crowd(nodes.shop)
    with crowd.persisting():
        for spoil in [proxy.drop_commit, proxy.drop_commit_reply] * 3:
            spoil().wait()
            crowd.wait_for_progress()
            proxy.cut_all()
    wait_for_readiness(nodes)

    assert crowd.resent_count() >= 6
    crowd.require_each_write_once()


def test_connections_that_were_cut_while_idle_trouble_no_caller(node, proxy):
    proxy.cut_all()
    node.shop.send(order("o", {"MUG": 1})).expect(201)
    for path in [*READS, "/v1/check"]:
        node.shop.get(path).expect(200)
        proxy.cut_all()
        node.shop.get(path).expect(200)
        # Or the next cut may hit the login of the connection for batches.
        node.shop.receive({"MUG": 1})


@only_on("postgres")  # Its client speaks first, so the proxy can tell that a login has begun.
def test_a_connection_that_is_cut_during_its_login_is_tried_again(node, proxy, database):
    with paused(database.server):
        proxy.cut_all()
        before = proxy.round_trips
        write = in_background(node.shop.send, order("o", {"MUG": 1}))
        wait_until(lambda: proxy.round_trips > before, "a login")
        proxy.cut_all()

    write.result().expect(201)
    assert not node.logged("a batch failed")


def test_a_batch_that_is_cut_off_before_its_commit_is_tried_again(node, proxy, database):
    with outside_transaction(database, LOCK_HEAD):
        write = in_background(node.shop.send, order("o", {"MUG": 1}))
        wait_for_a_blocked_session(database)
        proxy.cut_all()

    write.result().expect(201)
    assert retried_batches(node) >= 1
    assert node.shop.subjects("order.") == ["o"]


@pytest.mark.parametrize("path, table", zip(READS, ["items", "orders", "event_pages"]))
def test_a_read_that_is_cut_off_halfway_is_tried_again(node, proxy, database, path, table):
    node.shop.given(order("o", {"MUG": 1}))
    expected = node.shop.get(path).expect(200)
    mode = "" if database.server.scheme == "postgres" else "WRITE"
    with outside_transaction(database, f"LOCK TABLE holdfast_{table} {mode}"):
        read = in_background(node.shop.get, path)
        wait_for_a_blocked_session(database)
        proxy.cut_all()

    assert read.result().expect(200) == expected


def test_a_node_that_stalls_with_the_head_loses_it_and_sells_nothing(node, other_node, proxy):
    crowd = Crowd(other_node.shop)
    commit = proxy.hold_commit()
    stalled = in_background(node.shop.send, order("stalled", {"MUG": 1}))
    commit.wait()
    with stopped(node):
        prompt = in_background(other_node.shop.send, order("prompt", {"MUG": 1}))
        with crowd.persisting():
            prompt.result().expect(201)
    commit.release()

    assert crowd.resent_count() == 0
    assert retried_batches(other_node) >= 1
    stalled.result().refused("unavailable", 503)
    node.shop.send(order("stalled", {"MUG": 1})).refused("out_of_stock")
    assert node.shop.counters("MUG") == (1, 1, 0)
    crowd.require_each_write_once(besides=[("order.reserved", "prompt"), ("stock.sold_out", "MUG")])


def test_a_node_that_stalls_once_its_commit_is_sent_has_made_the_sale(node, other_node, proxy):
    commit = proxy.hold_commit()
    stalled = in_background(node.shop.send, order("stalled", {"MUG": 1}))
    commit.wait()
    with stopped(node):
        commit.release()
        other_node.shop.send(order("late", {"MUG": 1})).refused("out_of_stock")
        other_node.shop.send(order("stalled", {"MUG": 1})).expect(200)

    stalled.result().expect(201)
    assert node.shop.subjects("order.") == ["stalled"]
