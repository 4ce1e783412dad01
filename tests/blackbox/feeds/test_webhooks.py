"""What a webhook's receiver gets, and what each of its answers means."""

import base64
import json
import subprocess
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from scripts.databases.tls import make_certificates
from support.clock import wait_until
from support.receiver import (HANG_UP, SECRET, Answer, add_webhook, cursor_now, place,
                              require_wait, stocked)
from support.shop import action, ids, new_id, order

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store

VERIFY = Path(__file__).parents[2] / "node/verify.mjs"
NEW_SECRET = "whsec_" + base64.b64encode(bytes(range(192, 256))).decode()


@pytest.fixture
def shop(shared_shop):
    return shared_shop


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("tls"))


def verified(secret, requests):
    """What the `standardwebhooks` library makes of each request: its payload, or None."""
    given = [{"headers": request.headers, "body": base64.b64encode(request.body).decode()}
             for request in requests]
    result = subprocess.run(["node", VERIFY], capture_output=True, text=True,
                            input=json.dumps({"secret": secret, "requests": given}))
    assert result.returncode == 0, result.stderr
    return [verdict.get("payload") for verdict in json.loads(result.stdout, parse_float=Decimal)]


def webhook_for_each(answers, webhook, receiver, **settings):
    """{status: sink}, where that status is the answer to all that the sink sends."""
    receiver.answer = lambda request: int(request.path.rsplit("/", 1)[1])
    return {status: webhook(url=f"{receiver.url}/{status}", **settings) for status in answers}


def test_a_delivery_is_the_feeds_event_and_the_library_verifies_it(shop, webhook, receiver):
    webhook()
    cursor = cursor_now(shop)
    shop.given(order('茶 "1"', {"MUG": 1}, metadata={"note": "naïve\n🙂"}))
    (event,), (request,) = shop.events(cursor=cursor), receiver.wait_for_requests(1)

    assert request.path == "/hook"
    assert request.headers["content-type"] == "application/cloudevents+json"
    assert request.headers["webhook-id"] == event["id"]
    altered = replace(request, body=request.body.replace(b"MUG", b"CUP"))
    assert verified(SECRET, [request, altered]) == [event, None]


def test_a_batch_is_an_array_that_the_library_verifies(shop, webhook, receiver):
    webhook(batch_size=10)
    cursor = cursor_now(shop)
    receiver.wait_for_subjects(*place(shop, 25))
    events, requests = shop.events(cursor=cursor), receiver.requests

    assert verified(SECRET, requests) == [events[:10], events[10:20], events[20:]]
    assert {request.headers["content-type"] for request in requests} == {
        "application/cloudevents-batch+json"}
    assert len({request.headers["webhook-id"] for request in requests}) == 3


def test_either_secret_verifies_while_one_replaces_the_other(shop, webhook, receiver):
    sink, requests = webhook(), []
    for secret in (SECRET, f"{SECRET} {NEW_SECRET}", NEW_SECRET):
        sink.set(secret=secret).expect(200)
        (name,) = place(shop)
        receiver.wait_for_subjects(name)
        requests += receiver.requests_for(name)[:1]

    assert list(map(bool, verified(SECRET, requests))) == [True, True, False]
    assert list(map(bool, verified(NEW_SECRET, requests))) == [False, True, True]


def test_a_retry_waits_has_the_same_id_and_is_signed_anew(shop, webhook, receiver):
    webhook(first_retry_seconds=1)
    receiver.answer = lambda _: 500 if len(receiver.requests) == 1 else 200
    place(shop)
    first, second = receiver.wait_for_requests(2)

    assert second.arrived_at - first.arrived_at > 0.99
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert int(first.headers["webhook-timestamp"]) < int(second.headers["webhook-timestamp"])
    assert verified(SECRET, [second]) == [first.payload]


def test_the_urls_password_and_query_reach_the_receiver(shop, webhook, receiver):
    webhook(url=f"http://ann:p%40ss@{receiver.address}/a%20b?token=x%26y")
    place(shop)
    (request,) = receiver.wait_for_requests(1)

    assert request.path == "/a%20b?token=x%26y"
    assert request.headers["authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()


@pytest.mark.parametrize("settings, at_once", [({"connections": 3}, 3), ({"batch_size": 2}, 1)])
def test_only_so_many_requests_are_open_at_once(shop, webhook, receiver, settings, at_once):
    webhook(**settings)
    receiver.answer = receiver.hang
    names = place(shop, 20)
    receiver.wait_for_requests(at_once)
    receiver.require_quiet()

    assert len(receiver.requests) == at_once
    receiver.release()
    receiver.wait_for_subjects(*names)


def test_a_slow_answer_holds_up_no_other_subject(shop, webhook, receiver):
    webhook(timeout_seconds=300)
    slow = new_id()
    receiver.answer = lambda request: receiver.hang() if slow in request.subjects else 204
    shop.given(order(slow, {"MUG": 1}))
    receiver.wait_for_requests(1)
    names = place(shop, 3)

    receiver.wait_for_subjects(*names)
    assert slow not in receiver.subjects()


def test_a_batch_stops_at_about_a_mebibyte(shop, webhook, receiver):
    webhook(batch_size=1_000)
    names = [new_id() for _ in range(900)]
    shop.given_many(order(name, {"MUG": 1}, metadata={"note": "x" * 2_000}) for name in names)
    receiver.wait_for_subjects(*names)

    assert receiver.subjects() == names
    assert max(len(request.body) for request in receiver.requests) == pytest.approx(2**20, 0.01)


def test_a_rejected_batch_is_halved_until_the_event_to_blame_is_alone(shop, webhook, receiver):
    sink, names = webhook(batch_size=16), [new_id() for _ in range(16)]
    bad, cursor = names[11], cursor_now(shop)
    receiver.reject(bad)
    shop.given_many([*(order(name, {"MUG": 1}) for name in names), action(bad, "confirm")])
    sink.wait_for(delivered=15, owed=2)

    assert receiver.subjects() == [name for name in names if name != bad]
    sizes = [len(request.events) for request in receiver.requests_for(bad)]
    assert (sizes[0], sizes[-1]) == (16, 1) and len(sizes) < 10
    sink.wait_for_attempts(1)

    receiver.answer = 204
    sink.do("resume").expect(200)
    receiver.require_in_order(shop.events(cursor=cursor))


def test_any_2xx_is_a_delivery(shop, webhook, receiver):
    sinks = webhook_for_each([200, 201, 202, 204, 299], webhook, receiver)
    place(shop)

    for sink in sinks.values():
        sink.wait_for(delivered=1, owed=0, lag_events=0, state="delivering")
    assert len(receiver.requests) == len(sinks)


def test_these_answers_reject_the_event(shop, webhook, receiver):
    sinks = webhook_for_each([400, 404, 409, 413, 422, 500, 501, 502, 504], webhook, receiver)
    place(shop)

    for status, sink in sinks.items():
        shown = sink.wait_for_attempts(1)
        assert (shown["state"], shown["owed"], shown["error"]) == ("delivering", 1, None)
        assert str(status) in shown["rejections"][0]["error"]


def test_other_answers_are_a_failure_as_a_whole(shop, webhook, receiver):
    sinks = webhook_for_each([304, 401, 403, 405, 408, 415, 429, 503, 505], webhook, receiver)
    place(shop)

    for status, sink in sinks.items():
        shown = sink.wait_for(state="failing")
        assert (shown["owed"], shown["lag_events"]) == (0, 1) and str(status) in shown["error"]
        require_wait(shown["next_attempt_at"], receiver.requests[0], 60)
    assert len(receiver.requests) == len(sinks)


def test_the_fourth_bad_gateway_in_a_row_is_a_failure_as_a_whole(shop, webhook, receiver):
    sinks = webhook_for_each([502, 504], webhook, receiver, connections=1)
    place(shop, 10)

    for sink in sinks.values():
        assert len(sink.wait_for(state="failing")["rejections"]) == 3
    assert len(receiver.requests) == 8


def test_bad_gateways_between_deliveries_are_not_in_a_row(shop, webhook, receiver):
    sink = webhook(connections=1)
    receiver.answer = lambda _: 502 if len(receiver.requests) % 4 else 204
    place(shop, 12)

    assert sink.wait_for(delivered=3, owed=9)["state"] == "delivering"


def test_no_answer_in_time_rejects_the_event_and_a_fourth_fails_the_sink(shop, webhook, receiver):
    one, four = (webhook(timeout_seconds=1, events=[f"holdfast.order.{kind}"])
                 for kind in ("confirmed", "reserved"))
    receiver.answer = receiver.hang
    shop.given(action(place(shop, 4)[0], "confirm"))

    shown = one.wait_for_attempts(1)
    assert shown["state"] == "delivering" and "time" in shown["rejections"][0]["error"]
    assert "time" in four.wait_for(state="failing")["error"]


def test_a_broken_connection_is_made_again_at_once(shop, webhook, receiver):
    sink = webhook(first_retry_seconds=3_600)
    receiver.answer = lambda _: HANG_UP if len(receiver.requests) == 1 else 204
    place(shop)

    assert sink.wait_for(lambda shown: shown["delivered"] or shown["owed"])["delivered"] == 1


def test_a_connection_that_keeps_breaking_rejects_the_event(shop, webhook, receiver):
    sink = webhook()
    receiver.answer = HANG_UP
    place(shop)

    assert sink.wait_for_attempts(1)["state"] == "delivering"
    assert len(receiver.requests) == 2


@pytest.mark.parametrize("status, given, seconds", [(429, 600, 600), (500, 600, 600),
                                                    (503, 86_400, 3_600)])
def test_retry_after_sets_the_wait_up_to_an_hour(shop, webhook, receiver, status, given, seconds):
    sink = webhook()
    receiver.answer = Answer(status, {"Retry-After": given})
    place(shop)
    shown = sink.wait_for(state="failing")

    assert shown["rejections"] == []
    require_wait(shown["next_attempt_at"], receiver.requests[0], seconds)


def test_it_tries_again_once_retry_after_is_over(shop, webhook, receiver):
    sink = webhook(first_retry_seconds=3_600)
    busy = Answer(429, {"Retry-After": 1})
    receiver.answer = lambda _: busy if len(receiver.requests) == 1 else 204
    place(shop)
    first, second = receiver.wait_for_requests(2)

    assert second.arrived_at - first.arrived_at > 0.99
    sink.wait_for(state="delivering", delivered=1, error=None, next_attempt_at=None)


def test_410_pauses_the_sink_and_loses_nothing(shop, webhook, receiver):
    sink = webhook()
    receiver.answer = 410
    names = place(shop)
    assert "410" in sink.wait_for(state="paused")["error"]
    entry = sink.audit()[-1]
    assert entry["action"] == "pause_sink" and "410" in entry["reason"]
    names += place(shop)
    receiver.require_quiet()
    assert len(receiver.requests) == 1

    sink.do("resume").expect(200)
    sink.wait_for(state="paused")
    receiver.answer = 204
    sink.do("resume").expect(200)
    sink.wait_for(state="delivering", delivered=2)
    assert sorted(receiver.subjects()) == sorted(names)


def test_no_redirect_is_followed(shop, webhook, receiver, new_receiver):
    elsewhere = new_receiver()
    sinks = webhook_for_each([301, 302, 303, 307, 308], webhook, receiver)
    status_of = receiver.answer
    receiver.answer = lambda request: Answer(status_of(request), {"Location": elsewhere.url})
    place(shop)

    for status, sink in sinks.items():
        assert str(status) in sink.wait_for(state="failing", delivered=0)["error"]
    assert elsewhere.requests == []


def test_no_proxy_is_used(receiver, new_receiver, deployment):
    proxy, server = new_receiver(), deployment.add()
    server.variables = dict.fromkeys(["http_proxy", "ALL_PROXY"], f"http://{proxy.address}")
    shop = stocked(server.start())
    add_webhook(shop, receiver).wait_for(state="delivering")
    place(shop)
    wait_until(lambda: receiver.requests or proxy.requests, "a request")

    assert proxy.requests == []


@pytest.mark.parametrize("text", ["no\r\n\0such\torder 茶", "茶" * 100_000], ids=["odd", "long"])
def test_the_start_of_an_answer_is_shown_as_one_line(shop, webhook, receiver, text):
    sink = webhook()
    receiver.answer = Answer(422, text=text)
    place(shop)
    error = sink.wait_for_attempts(1)["rejections"][0]["error"]

    assert "茶" in error and error.isprintable() and len(error) < 300


def test_https_needs_a_trusted_certificate_for_that_host(shop, webhook, new_receiver, certificates):
    secure, authority = new_receiver(certificates), str(certificates.authority)
    untrusting = webhook(secure)
    misnamed = webhook(url=secure.url.replace("127.0.0.1", "localhost"), ca_file=authority)
    unreadable = webhook(secure, ca_file=authority + ".missing")
    cursor = cursor_now(shop)
    place(shop)

    for sink in (untrusting, misnamed, unreadable):
        shown = sink.wait_for(state="failing")
        assert "certificate" in shown["error"] and shown["owed"] == 0
    assert secure.requests == []

    untrusting.set(ca_file=authority).expect(200)
    untrusting.wait_for(state="delivering", delivered=1)
    assert ids(secure.accepted) == ids(shop.events(cursor=cursor))
