"""Events to RabbitMQ and Redis Streams. `test_consumers.py` kills the brokers, for both ways."""

from contextlib import closing

import pytest
from redis import Redis

from support.brokers import (AWKWARD_NAME, AWKWARD_TEXT, add_sink, await_sink, control_sink,
                             new_name, require_all_in_order, require_no_password,
                             with_wrong_password)
from support.clock import wait_until
from support.crowd import Crowd
from support.faults import paused
from support.queues import decode, write_config
from support.shop import action, adjustment, goods_back, ids, order, setting

pytestmark = pytest.mark.one_store


def require_delivery(shop, queues):
    events = shop.events()
    require_all_in_order(queues.await_events(events), events)
    await_sink(shop, state="delivering", error=None, lag_events=0, cursor=events[-1]["id"])


def test_each_event_arrives_once_as_the_feed_shows_it(server, shop, queues):
    add_sink(shop, queues.sink())
    name = AWKWARD_NAME
    shop.given(setting("items", name, decimals=4, name=AWKWARD_TEXT),
               adjustment("in", {name: 999_999_999.9999}, reason=AWKWARD_TEXT),
               order(name, {name: 0.0003}, customer=name, metadata={"note": AWKWARD_TEXT}),
               action(name, "confirm"), action(name, "ship", id="s"),
               goods_back("back", {name: 0.0001}, order=name))
    shop.send(order("refused", {"NONE": 1})).refused("unknown_sku")
    shop.send(order("dry", {name: 1}), dry_run="true").expect(201)

    require_delivery(shop, queues)
    assert len(queues.read_events()) == shop.show("sinks", "out")["delivered"] == 6
    require_no_password(server)


def test_a_filtered_backlog_with_large_events_arrives_and_can_be_replayed(shop, queues):
    goods = {f"SKU-{number}": 1 for number in range(2_000)}
    shop.given(adjustment("in", {**goods, "MUG": 999}), order("basket", goods))
    shop.given_many(write for id in map(str, range(50))
                    for write in (order(id, {"MUG": 1}), action(id, "confirm")))
    add_sink(shop, queues.sink(events=["holdfast.order.*"], **{"from": "oldest"}))
    events = shop.events("order")
    require_all_in_order(queues.await_events(events), events)

    control_sink(shop, "replay", cursor=events[-3]["id"])
    wait_until(lambda: len(queues.read_events()) >= len(events) + 2, "the replay")
    assert queues.read_events()[len(events):] == events[-2:]


def test_tls_needs_a_trusted_certificate_for_that_host(server, shop, queues):
    url, authority = queues.server.tls_url, str(queues.server.certificates.authority)
    bad = {"untrusted": queues.sink(url=url),
           "misnamed": queues.sink(url=url.replace("127.0.0.1", "localhost"), ca_file=authority),
           "unreadable": queues.sink(url=url, ca_file=authority + ".missing")}
    for name, settings in bad.items():
        add_sink(shop, settings, name)
    shop.receive({"MUG": 1})
    for name in bad:
        error = await_sink(shop, name, state="failing", delivered=0)["error"]
        assert "certificate" in error.lower() or "verif" in error, error
    assert queues.read_events() == []

    add_sink(shop, queues.sink(url=url, ca_file=authority, **{"from": "oldest"}))
    require_delivery(shop, queues)
    require_no_password(server)


def test_a_wrong_password_is_the_sinks_error_until_it_is_mended(server, shop, queues):
    add_sink(shop, queues.sink(url=with_wrong_password(queues.server.url)))
    shop.receive({"MUG": 1})
    error = await_sink(shop, state="failing", lag_events=1)["error"]
    assert {"rabbitmq": "ACCESS_REFUSED", "redis": "WRONGPASS"}[queues.kind] in error
    assert server.logged("a sink is failing")[0]["error"] == error

    add_sink(shop, queues.sink())
    require_delivery(shop, queues)
    require_no_password(server)


def test_a_broker_that_hangs_holds_up_no_order_and_misses_no_event(shop, queues):
    add_sink(shop, queues.sink(timeout_seconds=1, first_retry_seconds=1))
    shop.receive({"MUG": 9})
    require_delivery(shop, queues)
    with paused(queues.server):
        shop.given(order("o", {"MUG": 1}))
        await_sink(shop, state="failing", lag_events=1)
        shop.given(action("o", "confirm"))
    require_delivery(shop, queues)


@pytest.mark.stores("embedded", "postgres")
@pytest.mark.one_node
def test_no_event_is_missing_after_holdfast_is_killed_under_load(
        deployment, tmp_path, rabbitmq_queues, redis_queues):
    both = [rabbitmq_queues, redis_queues]
    sinks = {queues.kind: queues.sink() for queues in both}
    server = deployment.start(config=write_config(tmp_path / "config.toml", sinks=sinks), lease=1)
    with Crowd(server.shop).rushing(100):
        wait_until(lambda: all(sink["delivered"] > 1 for sink in server.shop.list("/v1/sinks")),
                   "deliveries")
        server.kill()
    server.start()

    events = server.shop.events()
    for queues in both:
        require_all_in_order(queues.await_events(events), events)


def test_rabbitmq_gets_a_durable_topic_exchange_and_persistent_messages(shop, rabbitmq_queues):
    queues = rabbitmq_queues
    add_sink(shop, {"kind": "rabbitmq", "url": queues.server.url})
    await_sink(shop, state="delivering")
    shop.receive({"MUG": 1})
    await_sink(shop, owed=1)
    # The first fails if it is missing, and the second if it is of another sort.
    queues.channel.exchange_declare("holdfast.events", passive=True)
    queues.channel.exchange_declare("holdfast.events", "topic", durable=True)
    queues.channel.queue_declare(queues.events, durable=True)
    queues.channel.queue_bind(queues.events, "holdfast.events", "holdfast.adjustment.*")
    control_sink(shop, "resume")

    (event,) = queues.await_events(shop.events())
    ((method, properties, _),) = queues.read(queues.events)
    assert (method.routing_key, properties.message_id) == (event["type"], event["id"])
    assert properties.delivery_mode == 2
    assert properties.content_type == "application/cloudevents+json"


def test_rabbitmq_keeps_an_exchange_of_another_sort(shop, rabbitmq_queues):
    queues = rabbitmq_queues
    queues.channel.exchange_declare(queues.events, "fanout")
    queues.channel.queue_declare(queues.events)
    queues.channel.queue_bind(queues.events, queues.events)
    add_sink(shop, {"kind": "rabbitmq", "url": queues.server.url, "exchange": queues.events})
    shop.receive({"MUG": 1})
    require_delivery(shop, queues)


def test_an_unroutable_event_holds_up_its_subject_alone_until_it_is_parked(shop, rabbitmq_queues):
    queues = rabbitmq_queues
    shop.receive({"MUG": 9})
    queues.bind("holdfast.order.confirmed")
    add_sink(shop, {"kind": "rabbitmq", "url": queues.server.url, "exchange": queues.events,
                    "events": ["holdfast.order.*"], "retries": 1})
    shop.given_many([order("held", {"MUG": 1}), action("held", "confirm"),
                     order("paid", {"MUG": 1}, confirm=True)])
    reserved, confirmed, other = shop.events("order")
    (rejection,) = await_sink(shop, state="delivering", owed=2, delivered=1)["rejections"]
    assert rejection["error"] == "No queue is bound for holdfast.order.reserved."
    assert queues.read_events() == [other]

    control_sink(shop, "resume")
    await_sink(shop, owed=0, parked=1)
    assert queues.await_events([confirmed]) == [other, confirmed]
    (parked,) = shop.list("/v1/parked")
    assert parked["event"] == reserved

    queues.bind()
    shop.post(f"/v1/parked/{parked['id']}/retry", {"reason": "bound"}).expect(200)
    assert queues.await_events([reserved]) == [other, confirmed, reserved]


def test_a_full_queue_fails_the_sink_as_a_whole_and_loses_nothing(shop, rabbitmq_queues):
    queues = rabbitmq_queues
    queues.bind(**{"x-max-length": 3, "x-overflow": "reject-publish"})
    add_sink(shop, {"kind": "rabbitmq", "url": queues.server.url, "exchange": queues.events})
    shop.given(adjustment("in", {"MUG": 9}))
    shop.given_many(write for id in "ab"
                    for write in (order(id, {"MUG": 1}), action(id, "confirm")))
    sink = await_sink(shop, state="failing", rejections=[], parked=0, delivered=3)
    assert "full" in sink["error"] and sink["next_attempt_at"]
    assert len(queues.read_events()) == 3

    control_sink(shop, "resume")
    require_delivery(shop, queues)


@pytest.mark.parametrize("deleted", ["exchange", "queue"])
def test_events_are_owed_while_their_way_is_deleted(shop, rabbitmq_queues, deleted):
    queues = rabbitmq_queues
    add_sink(shop, queues.sink())
    shop.receive({"MUG": 9})
    require_delivery(shop, queues)
    getattr(queues.channel, f"{deleted}_delete")(queues.events)
    shop.given(order("o", {"MUG": 1}), action("o", "confirm"))
    await_sink(shop, state="delivering", owed=2, delivered=1)
    queues.channel.exchange_declare(queues.events, passive=True)

    queues.bind()
    control_sink(shop, "resume")
    require_delivery(shop, queues)


def test_an_unknown_virtual_host_is_named_in_the_error(shop, rabbitmq_queues):
    add_sink(shop, rabbitmq_queues.sink(url=rabbitmq_queues.server.url + "-unknown"))
    assert "holdfast-unknown" in await_sink(shop, state="failing")["error"]


def test_redis_takes_a_user_a_database_and_the_default_stream(shop, redis, redis_queues):
    user = new_name()
    redis_queues.client.execute_command("ACL", "SETUSER", user, "on", ">p@ss/:% 词", "~*", "+@all")
    add_sink(shop, {"kind": "redis",
                    "url": f"redis://{user}:p%40ss%2F%3A%25%20%E8%AF%8D@127.0.0.1:{redis.port}/3"})
    shop.receive({"MUG": 1})
    await_sink(shop, delivered=1)
    with closing(Redis.from_url(redis.url[:-1] + "3", decode_responses=True)) as client:
        ((_, fields),) = client.xrange("holdfast:events")
        client.flushdb()
    (event,) = shop.events()
    assert {**fields, "event": decode(fields["event"])} == {"type": event["type"], "event": event}


def test_redis_trims_only_with_a_max_length(shop, redis_queues):
    queues, whole = redis_queues, new_name()
    add_sink(shop, queues.sink(max_length=10))
    add_sink(shop, queues.sink(stream=whole), "whole")
    shop.given_many(adjustment(str(number), {"MUG": 1}) for number in range(500))
    for name in ("out", "whole"):
        await_sink(shop, name, delivered=500)
    kept = ids(queues.read_events())
    # Redis drops whole nodes, of up to 100 entries.
    assert 10 <= len(kept) <= 110 and kept == ids(shop.events())[-len(kept):]
    assert queues.client.xlen(whole) == 500


@pytest.mark.parametrize("error", ["WRONGTYPE", "OOM"])
def test_a_redis_that_refuses_fails_the_sink_as_a_whole_and_loses_nothing(shop, redis_queues,
                                                                          error):
    queues, client = redis_queues, redis_queues.client
    add_sink(shop, queues.sink())
    try:
        client.config_set("maxmemory", 1) if error == "OOM" else client.set(queues.events, "text")
        shop.given(adjustment("in", {"MUG": 9}), order("o", {"MUG": 1}), action("o", "confirm"))
        assert error in await_sink(shop, state="failing", delivered=0, parked=0)["error"]
    finally:
        client.config_set("maxmemory", 0)
    client.delete(queues.events)
    control_sink(shop, "resume")
    require_delivery(shop, queues)
