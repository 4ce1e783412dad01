"""Commands from RabbitMQ and Redis Streams."""

import itertools
import socket
import time
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import pytest

from support.brokers import (AWKWARD_NAME, AWKWARD_TEXT, require_all_in_order, require_no_password,
                             with_wrong_password)
from support.client import encode
from support.clock import from_now, wait_until
from support.crowd import BACK_OFF_SECONDS, under_load
from support.faults import wait_for_readiness
from support.metrics import figures
from support.queues import BROKER_LOST, decode, queues_on, write_config
from support.shop import (action, adjustment, batch, count, freeze, goods_back, lines, order,
                          setting, transfer)

pytestmark = pytest.mark.one_store


@pytest.fixture
def config(tmp_path):
    def config(queues, sinks=None, **settings):
        return write_config(tmp_path / "config.toml", sinks=sinks or {},
                            consumers={"checkout": queues.consumer(**settings)})

    return config


@pytest.fixture
def consume(deployment, config):
    """Starts a server with one consumer."""
    return lambda queues, **settings: deployment.start(config=config(queues, **settings))


def figure(server, name):
    return figures(server.shop)[f'consumer_{name}{{consumer="checkout"}}']


def await_figure(server, name, value):
    wait_until(lambda: figure(server, name) == value, f"{name} to be {value}")


def codes(problems):
    return [problem["code"] for problem in problems]


def test_an_orders_life_runs_in_order_and_answers_as_http_would(consume, queues):
    name = AWKWARD_NAME
    placing = order(name, {name: 2.5}, metadata={"note": AWKWARD_TEXT})
    writes = {"item": setting("items", name, decimals=4),
              "in": adjustment("in", {name: 10.0001}, reason=AWKWARD_TEXT), name: placing,
              "pay": action(name, "confirm", payment="p"), "ship": action(name, "ship", id="s"),
              "back": goods_back("r", {name: 0.25}, order=name), "again": placing,
              "greedy": order("greedy", {name: 99})}
    queues.send(**writes)
    server = consume(queues)
    shop = server.shop

    assert queues.await_statuses(8) == list(zip(writes, [200, 201, 201, 200, 200, 201, 200, 409]))
    results = queues.read_results()
    assert [result["path"] for result in results] == [path for path, _ in writes.values()]
    assert results[-2]["body"] == shop.send(placing).expect(200)
    assert results[-2]["body"]["metadata"] == {"note": AWKWARD_TEXT}
    assert results[-1]["body"] == shop.send(writes["greedy"]).refused("out_of_stock")
    assert shop.counters(name) == (Decimal("7.7501"), 0, 0)
    for path in ("/v1/movements", "/v1/audit"):
        assert {entry["actor"] for entry in shop.list(path)} == {"queue:checkout"}
    require_no_password(server)
    server.stop()
    assert queues.unsettled_count() == 0 and queues.read_errors() == []


def test_with_no_results_a_refusal_is_a_dead_letter_unless_a_refund_is_due(consume, queues):
    server = consume(queues, results=None)
    queues.send(adjustment("in", {"MUG": 1}), order("o", {"MUG": 1}), action("o", "cancel"),
                action("o", "confirm", payment="late"), order("greedy", {"MUG": 2}))
    assert codes(queues.await_errors(1)) == ["out_of_stock"]
    assert [refund["payment"] for refund in server.shop.list("/v1/refunds")] == ["late"]
    server.stop()
    assert queues.unsettled_count() == 0 and not queues.exists(queues.results)


def test_early_messages_wait_while_later_ones_go_on(consume, queues):
    server = consume(queues)
    shop = server.shop
    shop.given(adjustment("in", {"MUG": 99, "RARE": 1}), order("first", {"RARE": 1}),
               order("waiting", {"RARE": 1}, wait_seconds=600), order("unpaid", {"MUG": 2}),
               order("amended", {"MUG": 1}), order("paid", {"MUG": 1}, confirm=True),
               setting("warehouses", "west"), adjustment("west", {"TEA": 5}, "west"),
               freeze("f", "west"))
    early = {"unknown": action("unknown", "confirm", payment="p"),
             "shipment": action("unpaid", "ship", id="s"),
             "return": goods_back("r", {"MUG": 1}, order="unpaid"),
             "return-of-two": goods_back("r2", lines({"MUG": 1}, order="paid")
                                         + lines({"MUG": 1}, order="unpaid")),
             "version": action("amended", "amend", {"MUG": 3}, id="2", expected_version=2),
             "waitlist": action("waiting", "confirm"),
             "frozen": transfer("t", {"TEA": 1}, "west", "main")}
    queues.send(**early, later=order("later", {"MUG": 1}))
    assert queues.await_statuses(1) == [("later", 201)]
    assert figure(server, "early") == len(early)

    queues.send(order("unknown", {"MUG": 1}), action("unpaid", "confirm"),
                action("amended", "amend", {"MUG": 2}, id="1", expected_version=1),
                action("first", "cancel"), ("/v1/freezes/f/end", {}))
    statuses = queues.await_statuses(len(early) + 6)
    assert all(status < 300 for _, status in statuses), statuses
    assert [shop.state(id) for id in ("unknown", "unpaid", "waiting")] == [
        "confirmed", "shipped", "confirmed"]
    assert shop.show("orders", "amended")["lines"][0]["quantity"] == 3
    await_figure(server, "early", 0)
    assert queues.read_errors() == []


def test_what_is_too_late_is_refused_at_once(consume, redis_queues):
    queues = redis_queues
    consume(queues).shop.given(
        adjustment("in", {"MUG": 9}), order("dropped", {"MUG": 1}), action("dropped", "cancel"),
        order("paid", {"MUG": 1}), action("paid", "confirm"))
    queues.send(action("dropped", "ship", id="s"), action("paid", "ship", {"MUG": 2}, id="s"),
                goods_back("r", {"MUG": 2}, order="paid"),
                action("paid", "amend", {"MUG": 2}, id="a", expected_version=1))
    assert codes(result["body"] for result in queues.await_results(4)) == [
        "wrong_state", "exceeds_order", "exceeds_order", "stale_version"]
    assert queues.read_errors() == []


def test_an_early_message_is_a_dead_letter_once_patience_ends(consume, queues):
    server = consume(queues, patience_seconds=1)
    queues.send(lost=action("never", "confirm"))
    assert queues.await_statuses(1) == [("lost", 404)]
    assert queues.await_errors(1) == [queues.read_results()[0]["body"]]
    server.stop()
    assert queues.unsettled_count() == 0


def test_messages_that_cannot_run_are_dead_letters_with_results(consume, queues):
    server = consume(queues)
    server.shop.given(adjustment("in", {"MUG": 9}), order("o", {"MUG": 1}))
    before = server.shop.snapshot()
    cases = [(order("zero", {"MUG": 0}), 400), (("/v1/orders", []), 400),
             (("/v1/nowhere", {}), 404), (("/v1/stock", {}), 404), (("/v1/check/repair", {}), 400),
             (batch([order("inner", {"MUG": 1})]), 400), (order("o", {"MUG": 2}), 422),
             (order("wide", {f"SKU-{number}": 1 for number in range(5_001)}), 400),
             (("/v1/sinks/out/pause", {}), 403)]
    queues.send(*(write for write, _ in cases))
    queues.send_messages([{"body": {}}, {"path": "/v1/orders/o/cancel", "colour": "red"},
                          {"path": "/v1/orders", "body": b"{"} if queues.kind == "redis" else b"{"])
    statuses = [status for _, status in cases] + [400] * 3
    results = queues.await_results(len(statuses))
    assert [result["status"] for result in results] == statuses
    assert queues.await_errors(len(statuses)) == [result["body"] for result in results]
    assert server.shop.snapshot() == before

    queues.send_messages([{"path": "/v1/orders/o/confirm"}])
    assert queues.await_statuses(len(statuses) + 1)[-1] == (None, 200)
    server.stop()
    assert queues.unsettled_count() == 0


def test_a_body_over_the_limit_is_a_dead_letter(consume, queues):
    consume(queues)
    queues.send(order("o", {"MUG": 1}, customer="x" * 2**24), next=adjustment("in", {"MUG": 1}))
    assert queues.await_statuses(2) == [(None, 413), ("next", 201)]
    assert codes(queues.await_errors(1)) == ["too_large"]


@pytest.mark.parametrize("role", ["storefront", "warehouse", "operator"])
def test_a_role_may_send_only_its_own_requests(consume, redis_queues, role):
    goods, why = {"MUG": 1}, {"reason": "why"}
    requests = {
        "storefront": [order("o", goods), action("o", "extend", expires_at=from_now(hours=1)),
                       action("o", "amend", goods, id="a", expected_version=1),
                       action("o", "confirm"), action("o", "cancel")],
        "warehouse": [action("paid", "ship", id="s"), goods_back("r", goods, order="paid"),
                      adjustment("a", goods, "main"), transfer("t", goods, "main", "west"),
                      count("c", lines(goods, warehouse="west")), freeze("f"),
                      ("/v1/freezes/f/end", {})],
        "operator": [setting("items", "TEA"), setting("warehouses", "north"),
                     setting("sales", "s", skus=["MUG"]), ("/v1/refunds/1/settle", {}),
                     ("/v1/holds/extend", {"expires_at": from_now(hours=1)}),
                     *((f"/v1/compensations/1/{verb}", why)
                       for verb in ("retry", "force", "discard")),
                     ("/v1/parked/1/retry", why), ("/v1/parked/discard", {"ids": ["1"], **why})],
        "admin": [setting("sinks", "out", **redis_queues.sink()),
                  *((f"/v1/sinks/out/{verb}", {}) for verb in ("pause", "resume", "remove"))]}
    allowed = {"storefront", "warehouse", "operator"} if role == "operator" else {role}
    shop = consume(redis_queues, role=role, patience_seconds=1).shop
    shop.given(adjustment("in", {"MUG": 9}), order("paid", goods, confirm=True),
               setting("warehouses", "west"))
    writes = {f"{needed} {number}": write for needed, writes in requests.items()
              for number, write in enumerate(writes)}
    redis_queues.send(**writes)

    statuses = dict(redis_queues.await_statuses(len(writes)))
    forbidden = {id for id in writes if id.split()[0] not in allowed}
    assert {id for id, status in statuses.items() if status == 403} == forbidden
    assert 400 not in statuses.values()
    assert codes(redis_queues.read_errors()).count("forbidden") == len(forbidden)


def test_rabbitmq_results_and_dead_letters_keep_the_messages_ids(consume, rabbitmq_queues):
    queues = rabbitmq_queues
    consume(queues)
    bodies = [b"\xff\0 not JSON", b"", encode({"path": "/v1/nowhere", "id": 7})]
    queues.send_messages(bodies, message_id="m", correlation_id="c")
    assert queues.await_statuses(3) == [(None, 400), (None, 400), ("7", 404)]
    queues.await_errors(3)
    assert [(body, properties.message_id, properties.correlation_id, properties.delivery_mode)
            for _, properties, body in queues.read(queues.dead)] == [
                (body, "m", "c", 2) for body in bodies]
    assert {(properties.correlation_id, properties.delivery_mode)
            for _, properties, _ in queues.read(queues.results)} == {("c", 2)}
    for queue in (queues.commands, queues.results, queues.dead):
        queues.channel.queue_declare(queue, durable=True)  # It fails if they are not.


def test_redis_results_and_dead_letters_name_the_entry_which_stays(deployment, config,
                                                                   redis_queues):
    queues = redis_queues
    queues.commands = "holdfast.commands"
    queues.delete(queues.commands)
    server = deployment.add(config=config(queues, url=None, queue=None, dead_letters=queues.dead))
    server.variables["HOLDFAST_CONSUMERS_CHECKOUT_URL"] = queues.server.url
    server.start()
    message = {"path": "/v1/nowhere", "body": {}, "id": "m"}
    (entry,) = queues.send_messages([message])
    queues.await_results(1)

    (result,), (dead,) = queues.read(queues.results), queues.read(queues.dead)
    assert decode(result["body"])["code"] == "not_found"
    assert result == {**message, "entry": entry, "status": "404", "body": dead["error"]}
    assert dead == {**message, "body": "{}", "entry": entry, "error": result["body"]}
    assert [group["name"] for group in queues.client.xinfo_groups(queues.commands)] == ["holdfast"]
    assert queues.client.xlen(queues.commands) == 1


def test_deleted_queues_are_made_again_and_no_result_is_lost(consume, queues):
    server = consume(queues)
    await_figure(server, "connected", 1)
    queues.delete(queues.commands)
    wait_until(lambda: queues.exists(queues.commands), "the queue to be made")
    queues.delete(queues.results)
    queues.delete(queues.dead)
    queues.send(good=adjustment("in", {"MUG": 1}), bad=("/v1/nowhere", {}))
    assert [id for id, _ in queues.await_statuses(2)][:2] == ["good", "bad"]
    assert codes(queues.await_errors(1))[0] == "not_found"
    assert server.shop.counters("MUG") == (1, 0, 0)


def test_a_message_is_kept_until_its_result_can_be_stored(consume, queues):
    if queues.kind == "redis":
        queues.client.set(queues.results, "not a stream")
    else:
        queues.channel.queue_declare(
            queues.results, arguments={"x-max-length": 0, "x-overflow": "reject-publish"})
    server = consume(queues)
    queues.send(m=adjustment("in", {"MUG": 1}))
    wait_until(lambda: server.logged("a consumer is cut off"), "a complaint")
    queues.delete(queues.results)
    assert queues.await_statuses(1) == [("m", 201)]
    assert server.shop.counters("MUG") == (1, 0, 0)


def test_tls_is_verified_and_a_failure_to_log_in_is_logged(deployment, tmp_path, queues):
    url, authority = queues.server.tls_url, str(queues.server.certificates.authority)
    consumers = {"untrusted": queues.consumer(url=url),
                 "wrong": queues.consumer(url=with_wrong_password(queues.server.url)),
                 "checkout": queues.consumer(url=url, ca_file=authority)}
    server = deployment.start(config=write_config(tmp_path / "config.toml", consumers=consumers))
    queues.send(m=adjustment("in", {"MUG": 1}))
    assert queues.await_statuses(1) == [("m", 201)]
    wait_until(lambda: {entry["consumer"] for entry in server.logged("a consumer is cut off")}
               >= {"untrusted", "wrong"}, "both complaints")
    assert {entry["consumer"] for entry in server.logged("consuming")} == {"checkout"}
    require_no_password(server)


def test_a_consumers_mistaken_settings_stop_the_start(deployment, config, redis_queues):
    server = deployment.add()
    for key, value in [("role", None), ("role", "admin"), ("kind", "kafka"), ("colour", "red"),
                       ("url", "amqp://127.0.0.1"), ("patience_seconds", 1_501),
                       ("results", redis_queues.commands), ("dead_letters", redis_queues.commands)]:
        server.options["config"] = config(redis_queues, **{key: value})
        assert f"consumers.checkout.{key}" in server.fail_to_start(2)


def test_a_consumer_keeps_at_most_ten_thousand_messages(consume, redis_queues):
    queues = redis_queues
    queues.send(*[action("o", "confirm")] * 10_050)
    server = consume(queues, results=None)
    await_figure(server, "early", 10_000)
    assert queues.client.xpending(queues.commands, "holdfast")["pending"] == 10_000
    server.shop.given(adjustment("in", {"MUG": 1}), order("o", {"MUG": 1}))
    wait_until(lambda: not queues.client.xpending(queues.commands, "holdfast")["pending"]
               and queues.unsettled_count() == 0, "the backlog to clear")
    assert server.shop.counters("MUG") == (1, 0, 1) and queues.read_errors() == []


def test_a_node_takes_up_its_own_messages_when_it_restarts(deployment, config, queues):
    # Bound but not listening, this keeps the port for the server between its starts.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        server = deployment.start(config=config(queues), lease=300,
                                  listen=f"127.0.0.1:{holder.getsockname()[1]}")
        queues.send(pay=action("o", "confirm"))
        await_figure(server, "early", 1)
        server.kill()
        assert queues.unsettled_count() == 1
        server.start()
    server.shop.given(adjustment("in", {"MUG": 1}), order("o", {"MUG": 1}))
    assert queues.await_statuses(1) == [("pay", 200)]


def test_an_entry_that_is_trimmed_while_it_waits_still_runs(consume, redis_queues):
    server = consume(redis_queues)
    redis_queues.send(pay=action("o", "confirm"))
    await_figure(server, "early", 1)
    redis_queues.client.xtrim(redis_queues.commands, 0, approximate=False)
    redis_queues.send(adjustment("in", {"MUG": 1}), order("o", {"MUG": 1}))
    assert redis_queues.await_statuses(3)[-1] == ("pay", 200)


class Sender:
    """Sends the lives of orders, and again whatever the broker did not confirm."""

    OPENING_UNITS = 1_000_000
    ORDERS_AT_ONCE = 5
    EVENTS = ["adjustment.applied", "order.reserved", "order.confirmed", "order.shipped",
              "return.restocked"]

    def __init__(self, shop, queues):
        shop.given(adjustment("opening", {"MUG": self.OPENING_UNITS}))
        self._shop, self._queues = shop, queues
        self._order_count = 0

    @staticmethod
    def _life_of(id):
        writes = [adjustment(id, {"MUG": 1}), order(id, {"MUG": 3}),
                  action(id, "confirm", payment="p"), action(id, "ship", id="s"),
                  goods_back(id, {"MUG": 1}, order=id)]
        return {f"{id}.{step}": write for step, write in enumerate(writes)}

    def step(self):
        """Returns whether the broker took them."""
        numbers = range(self._order_count, self._order_count + self.ORDERS_AT_ONCE)
        try:
            self._queues.send(**{label: write for number in numbers
                                 for label, write in self._life_of(str(number)).items()})
        except BROKER_LOST:
            self._queues.disconnect()
            time.sleep(BACK_OFF_SECONDS)
            return False
        self._order_count = numbers.stop
        return True

    def sending(self):
        """The body starts once Holdfast has run some of what this sends."""
        goal = str(self._order_count + 4 * self.ORDERS_AT_ONCE)

        def paced_step():
            self.step()
            time.sleep(0.01)

        return under_load([paced_step], lambda: self._shop.get(f"/v1/orders/{goal}").status == 200)

    def require_each_command_once(self, shop):
        wait_until(self.step, "the broker to take what was in doubt")
        orders = [str(number) for number in range(self._order_count)]
        labels = {label for id in orders for label in self._life_of(id)}

        def unanswered():
            return labels - {result["id"] for result in self._queues.read_results()}

        with suppress(AssertionError):
            wait_until(lambda: not unanswered(), "a result for each")
        assert not sorted(unanswered())
        results = self._queues.read_results()
        assert [result for result in results if result["status"] >= 300] == []
        assert max(Counter(r["id"] for r in results if r["status"] == 201).values()) == 1
        assert self._queues.read_errors() == []

        # A return that passes its shipment is pending first.
        events = Counter((event["type"].removeprefix("holdfast."), event["subject"])
                         for event in shop.events()[1:] if "pending" not in event["type"])
        assert events == Counter(itertools.product(self.EVENTS, orders))
        assert shop.counters("MUG") == (self.OPENING_UNITS - len(orders), 0, 0)


def test_no_command_or_event_is_lost_when_the_broker_and_holdfast_are_killed(deployment, config,
                                                                             queues):
    sinks = {"out": queues.sink(first_retry_seconds=1)}
    server = deployment.start(config=config(queues, sinks), lease=1)
    shop = server.shop
    await_figure(server, "connected", 1)
    queues.await_durability()
    sender = Sender(shop, queues)
    with sender.sending():
        queues.server.kill()
    await_figure(server, "connected", 0)
    queues.server.start()
    with sender.sending():
        server.kill()
    server.start()

    sender.require_each_command_once(shop)
    events = shop.events()
    require_all_in_order(queues.await_events(events), events)


@pytest.mark.stores("postgres")
def test_messages_wait_for_a_store_that_is_down(consume, database, queues):
    server = consume(queues, patience_seconds=1)
    sender = Sender(server.shop, queues)
    with sender.sending():
        database.server.kill()
    wait_for_readiness([server], 503)
    assert sender.step()
    time.sleep(1.1)  # Past the patience, which is not for this.
    database.server.start()
    wait_for_readiness([server])
    sender.require_each_command_once(server.shop)


@pytest.mark.stores("mariadb")
def test_two_nodes_share_a_queue_and_one_finishes_the_others_work(deployment, config, queues):
    doomed, survivor = nodes = deployment.start_nodes(config=config(queues), lease=1)
    for node in nodes:
        await_figure(node, "connected", 1)
    sender = Sender(survivor.shop, queues)
    accepted = 'consumer_messages_total{consumer="checkout",result="accepted"}'
    with sender.sending():
        wait_until(lambda: all(figures(node.shop)[accepted] for node in nodes), "both to work")
        doomed.kill()
    sender.require_each_command_once(survivor.shop)


def test_an_early_message_runs_as_soon_as_its_order_has(consume, queues):
    server = consume(queues)
    server.shop.receive({"MUG": 1})
    queues.send(pay=action("o", "confirm", payment="p"))
    await_figure(server, "early", 1)
    queues.send(place=order("o", {"MUG": 1}))
    queues.await_results(1)
    queues.send(cancel=action("o", "cancel", if_state="confirmed"))

    assert [(result["id"], result["status"]) for result in queues.await_results(3)] == [
        ("place", 201), ("pay", 200), ("cancel", 200)]


def test_while_results_are_refused_nothing_runs_or_is_published_twice(consume, request):
    with queues_on(request, "redis") as queues:
        queues.client.set(queues.results, "not a stream")
        queues.send(("/v1/nothing", {}), order("o", {"MUG": 1}))
        server = consume(queues)
        wait_until(lambda: server.logged("a consumer is cut off"), "the refusal")
        server.shop.receive({"MUG": 1})
        queues.client.delete(queues.results)

        assert [result["status"] for result in queues.await_results(2)] == [404, 409]
        assert len(queues.read(queues.dead)) == 1
        assert server.shop.available("MUG") == 1


def test_an_outage_uses_up_none_of_an_early_messages_patience(consume, request):
    with queues_on(request, "redis") as queues:
        queues.client.set(queues.results, "not a stream")
        queues.send(pay=action("o", "confirm"), goods=adjustment("in", {"MUG": 1}))
        server = consume(queues, patience_seconds=2)
        wait_until(lambda: server.logged("a consumer is cut off"), "the refusal")
        queues.send(place=order("o", {"MUG": 1}))
        time.sleep(2.5)
        queues.client.delete(queues.results)

        assert queues.await_statuses(3) == [("goods", 201), ("place", 201), ("pay", 200)]
