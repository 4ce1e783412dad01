"""Two nodes on one database: one delivers each sink, and the other takes over."""

import time

import pytest

from scripts.databases import SERVERS
from support.clock import wait_until
from support.faults import LOCK_HEAD, outside_transaction, stopped
from support.metrics import figures
from support.receiver import SECRET, Sink, add_webhook, cursor_now, place, stocked

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.stores("postgres")

LEASE_SECONDS = 2
# No test waits this long, so whatever happens under it did not wait for it to end.
LONG_LEASE_SECONDS = 600


def figure(node, sink, name):
    return figures(node.shop).get(f'sink_{name}{{sink="{sink.id}"}}')


def wait_until_held_by(node, sink):
    port = node.address[1]
    wait_until(lambda: figure(node, sink, "leased"), "the node to take the lease")
    return sink.wait_for(lambda shown: f":{port}/" in (shown["node"] or ""))


def two_nodes(deployment, receiver, lease, **settings):
    """The holder of a new sink, the other node, and the sink as that other one shows it."""
    holder = deployment.start(lease=lease)
    sink = add_webhook(stocked(holder), receiver, **settings)
    wait_until_held_by(holder, sink)
    other = deployment.start(lease=lease)
    return holder, other, Sink(other.shop, sink.id)


@pytest.mark.stores(*SERVERS)
def test_one_node_delivers_and_hands_over_at_once_when_it_stops(receiver, deployment):
    holder, other, sink = two_nodes(deployment, receiver, LONG_LEASE_SECONDS)
    names = [name for node in (holder, other) * 5 for name in place(node.shop, 5)]
    receiver.wait_for_subjects(*names)
    wait_until(lambda: figure(other, sink, "leased") == 0, "the other node to know the sink")
    assert figure(other, sink, "delivered_total") == 0

    holder.stop()
    names += place(other.shop, 5)
    wait_until_held_by(other, sink)
    sink.wait_for(delivered=55, lag_events=0)
    assert sorted(receiver.subjects()) == sorted(names)


def test_a_lease_is_renewed_until_its_holder_is_killed(receiver, deployment):
    holder, other, sink = two_nodes(deployment, receiver, LEASE_SECONDS, timeout_seconds=300)
    receiver.answer = receiver.hang
    place(other.shop, 20)
    receiver.wait_for_requests(8)
    time.sleep(LEASE_SECONDS + 0.3)
    assert len(receiver.requests) == 8 and not other.logged("delivering to a sink")

    receiver.answer = 204
    holder.kill()
    wait_until_held_by(other, sink)
    receiver.require_in_order(other.shop.events("order."))


def test_a_node_that_wakes_without_its_lease_changes_nothing(receiver, deployment):
    sleeper, other, sink = two_nodes(deployment, receiver, LEASE_SECONDS, connections=1,
                                     timeout_seconds=300)
    receiver.answer = lambda _: receiver.hang(status=422)
    names = place(other.shop, 5)
    receiver.wait_for_requests(1)
    with stopped(sleeper):
        receiver.answer = 204
        wait_until_held_by(other, sink)
        before = sink.wait_for(delivered=5, cursor=cursor_now(other.shop))
        # It wakes to a rejection, with four more events in hand.
        receiver.release()
    wait_until(lambda: figure(sleeper, sink, "leased") == 0, "it to notice")
    sleeper.stop()

    assert sink.show() == before
    assert receiver.subjects() == names and len(receiver.requests) == 6


def test_a_node_that_cannot_renew_its_lease_starts_no_delivery(receiver, deployment, database):
    shop = stocked(deployment.start(lease=1))
    sink = add_webhook(shop, receiver, connections=1)
    receiver.answer = receiver.hang
    names = place(shop, 3)
    receiver.wait_for_requests(1)
    with outside_transaction(database, LOCK_HEAD):
        assert sink.wait_for(state="unattended")["node"] is None
        receiver.release()
        receiver.require_quiet()

    receiver.wait_for_subjects(*names)


def test_a_files_sink_is_delivered_only_by_nodes_that_have_it(receiver, deployment):
    without, having = deployment.start(), deployment.add(config="holdfast.toml")
    (having.folder / "holdfast.toml").write_text(
        f'[sinks.erp]\nkind = "webhook"\nurl = "{receiver.url}"\nsecret = "{SECRET}"\n')
    shop = stocked(without)
    sink = Sink(shop, "erp")
    having.start()
    sink.do("remove").refused("wrong_state")
    receiver.wait_for_subjects(*place(shop))

    having.stop()
    names = place(shop)
    receiver.require_quiet()
    shown = sink.show()
    assert (shown["state"], shown["node"], shown["lag_events"]) == ("unattended", None, 1)

    having.start()
    receiver.wait_for_subjects(*names)
    assert len(receiver.requests) == 2


@pytest.mark.stores("postgres")
def test_a_node_that_is_delivering_stops_while_its_database_is_down(receiver, deployment, database):
    server = deployment.start()
    sink = add_webhook(stocked(server), receiver)
    receiver.answer = lambda _request: time.sleep(0.01) or 204
    sink.do("pause").expect(200)
    place(server.shop, 3_000)
    sink.do("resume").expect(200)
    receiver.wait_for_requests(50)
    database.server.kill()

    receiver.wait_for_requests(1_000)
    server.stop()
