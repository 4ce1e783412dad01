"""Events that a target rejects: owed, then parked, then retried or discarded."""

import time

import pytest

from scripts.databases import SERVERS
from support.clock import wait_until
from support.metrics import figures
from support.receiver import Answer, add_webhook, cursor_now, place, require_wait, stocked
from support.shop import action, ids, new_id, order

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store


@pytest.fixture
def shop(shared_shop):
    return shared_shop


def settle(shop, verb, parked, **query):
    return shop.post(f"/v1/parked/{parked['id']}/{verb}", {"reason": "looked into"}, **query)


def hurry_until_parked(sink, count):
    wait_until(lambda: sink.do("resume").expect(200)["parked"] == count, f"{count} to be parked")
    return sink.parked()


def park(sink, receiver, count=1):
    """Returns that many newly parked events, and leaves the receiver rejecting everything."""
    receiver.answer = 422
    place(sink.shop, count)
    return hurry_until_parked(sink, count)


def test_a_rejected_event_holds_up_its_subject_alone_until_it_is_parked(shop, webhook, receiver):
    sink, bad, cursor = webhook(), new_id(), cursor_now(shop)
    receiver.answer = lambda request: (
        Answer(422, text="unknown customer")
        if (request.payload["subject"], request.payload["type"]) == (bad, "holdfast.order.reserved")
        else 204)
    shop.given(order(bad, {"MUG": 1}), action(bad, "confirm"))
    others = place(shop)
    rejected, _, last = shop.events(cursor=cursor)
    sink.wait_for(owed=2, delivered=1, lag_events=2, cursor=last["id"], state="delivering")

    for attempts, seconds in enumerate([60, 120, 240, 480, 960], start=1):
        (rejection,) = sink.wait_for_attempts(attempts)["rejections"]
        assert rejection["event"] == int(rejected["id"].split("-")[0])
        require_wait(rejection["next_attempt_at"], receiver.requests_for(bad)[-1], seconds)
        assert receiver.subjects() == others and sink.parked() == []
        sink.do("resume").expect(200)
    sink.wait_for(parked=1, owed=0, delivered=2, lag_events=0, lag_seconds=0)

    (parked,) = sink.parked()
    assert parked == {"id": parked["id"], "sink": sink.id, "subject": bad, "state": "parked",
                      "attempts": 6, "error": "HTTP 422: unknown customer",
                      "created_at": parked["created_at"], "event": rejected}
    assert [request.status for request in receiver.requests_for(bad)] == [422] * 6 + [204]
    assert [alert["state"] for alert in sink.alerts("sink_rejections")] == ["firing"]
    wait_until(lambda: figures(shop)[f'sink_parked{{sink="{sink.id}"}}'] == 1, "the metric")


@pytest.mark.stores("embedded", *SERVERS)
def test_parked_events_are_listed_and_retried_or_discarded(shop, webhook, receiver):
    sink = webhook(retries=1)
    wanted, unwanted = park(sink, receiver, 2)
    assert shop.show("parked", wanted["id"]) == wanted
    assert sink.parked(subject=unwanted["subject"]) == [unwanted]
    sink.do("remove").refused("wrong_state")

    receiver.answer = 204
    assert settle(shop, "discard", unwanted).expect(200) == unwanted | {"state": "discarded"}
    assert [alert["state"] for alert in sink.alerts("sink_rejections")] == ["firing"]
    assert settle(shop, "retry", wanted).expect(200) == wanted | {"state": "retried"}
    sink.wait_for(parked=0, owed=0, delivered=1)

    assert receiver.accepted == [wanted["event"]] and sink.parked() == []
    assert [alert["state"] for alert in sink.alerts("sink_rejections")] == ["resolved"]
    for parked, state, verb in [(wanted, "retried", "retry"), (unwanted, "discarded", "discard")]:
        assert ids(sink.parked(state=state)) == [parked["id"]]
        (entry,) = shop.list("/v1/audit", target=parked["id"])
        assert (entry["action"], entry["reason"]) == (f"{verb}_parked", "looked into")
        assert (entry["before"]["state"], entry["after"]["state"]) == ("parked", state)
    sink.do("remove").expect(200)


def test_a_retried_event_comes_after_later_ones_and_may_be_parked_anew(shop, webhook, receiver):
    sink = webhook(retries=1)
    (first,) = park(sink, receiver)
    settle(shop, "retry", first).expect(200)
    (second,) = hurry_until_parked(sink, 1)
    assert second["id"] != first["id"]
    assert (second["event"], second["attempts"]) == (first["event"], 2)

    receiver.answer = 204
    shop.given(action(first["subject"], "confirm"))
    sink.wait_for(delivered=1)
    settle(shop, "retry", second).expect(200)
    sink.wait_for(delivered=2)
    assert [event["data"]["state"] for event in receiver.accepted] == ["confirmed", "reserved"]


def test_settling_needs_a_reason_and_happens_once(shop, webhook, receiver):
    sink = webhook(retries=1)
    (parked,) = park(sink, receiver)
    for verb in ("retry", "discard"):
        shop.post(f"/v1/parked/{parked['id']}/{verb}", {}).invalid("reason")
        settle(shop, verb, {"id": "0-0"}).refused("not_found", 404)
        settle(shop, verb, parked, dry_run="true").expect(200)
    assert sink.parked() == [parked]

    for verb in ("discard", "discard", "retry"):
        assert settle(shop, verb, parked).expect(200)["state"] == "discarded"
    assert len(shop.list("/v1/audit", target=parked["id"])) == 1
    assert (sink.show()["parked"], sink.show()["owed"]) == (0, 0)


def test_many_are_settled_at_once_or_none_is(shop, webhook, receiver):
    def settle_all(verb, ids):
        return shop.post(f"/v1/parked/{verb}", {"ids": ids, "reason": "mended"})

    sink = webhook(retries=1)
    parked = park(sink, receiver, 5)
    receiver.answer = 204
    settle_all("retry", [*ids(parked), "0-0"]).refused("not_found", 404)
    settle_all("retry", [f"0-{number}" for number in range(1_001)]).expect(400)
    assert sink.parked() == parked

    settle_all("discard", ids(parked[:2])).expect(200)
    settle_all("retry", ids(parked[2:])).expect(200)
    sink.wait_for(parked=0, owed=0, delivered=3)
    receiver.require_in_order([each["event"] for each in parked[2:]])


def test_the_filter_applies_to_a_retried_event(shop, webhook, receiver):
    sink = webhook(retries=1)
    (parked,) = park(sink, receiver)
    receiver.answer = 204
    sink.set(events=["holdfast.stock.*"]).expect(200)
    settle(shop, "retry", parked).expect(200)

    sink.wait_for(parked=0, owed=0, lag_events=0)
    assert receiver.accepted == []


def test_a_target_that_rejects_everything_has_nothing_parked(shop, webhook, receiver):
    sink, cursor = webhook(retries=1), cursor_now(shop)
    receiver.answer = 500
    bad, *_ = place(shop, 11)
    for attempts in (1, 2):
        sink.wait_for_attempts(*[attempts] * 11)
        sink.do("resume").expect(200)
    assert sink.wait_for_attempts(*[3] * 11)["parked"] == 0

    receiver.reject(bad)
    sink.do("resume").expect(200)
    receiver.require_in_order(shop.events(cursor=cursor)[1:])
    assert [parked["subject"] for parked in hurry_until_parked(sink, 1)] == [bad]


def test_nor_has_one_that_broke_down_in_the_middle_of_a_rush(shop, webhook, receiver):
    sink = webhook(retries=1, connections=1)
    receiver.answer = lambda _: 204 if len(receiver.requests) <= 5 else 500
    place(shop, 25)
    sink.wait_for_attempts(*[1] * 20)
    sink.do("resume").expect(200)

    shown = sink.wait_for(lambda shown: all(each["attempts"] == 2 for each in shown["rejections"]))
    assert (shown["owed"], shown["parked"]) == (20, 0)


def test_resume_ends_the_wait_even_just_after_a_change_of_settings(shop, webhook, receiver):
    sink = webhook(first_retry_seconds=3_600)
    receiver.answer = 404
    names = place(shop)
    sink.wait_for_attempts(1)
    receiver.answer = 204
    shop.given_many([(sink.path, {"kind": "webhook", "url": f"{receiver.url}/mended"}),
                     (f"{sink.path}/resume", {})])

    receiver.wait_for_subjects(*names)
    assert receiver.requests[-1].path == "/hook/mended"


def test_a_sink_reads_no_further_while_it_owes_1000(shop, webhook, receiver):
    sink, cursor = webhook(), cursor_now(shop)
    receiver.answer = 422
    place(shop, 1_050)
    shown = sink.wait_for(owed=1_000, state="failing")
    receiver.require_quiet()

    assert len(receiver.requests) == 1_000
    assert (shown["lag_events"], len(shown["rejections"])) == (1_050, 100)
    receiver.answer = 204
    sink.do("resume").expect(200)
    receiver.require_in_order(shop.events(cursor=cursor))


def test_a_target_that_rejects_a_long_backlog_has_little_of_it_parked(shop, webhook, receiver):
    sink = webhook(first_retry_seconds=1, retries=1)
    receiver.answer = 400
    place(shop, 2_000)
    started = time.monotonic()

    shown = sink.wait_for(lambda shown: shown["parked"] > 10)
    assert shown["parked"] <= 10 * (time.monotonic() - started + 2)
    assert (shown["state"], shown["error"]) == ("failing", "HTTP 400")


def test_a_full_load_of_rejected_events_does_not_stop_a_sink_for_good(shop, webhook, receiver):
    sink = webhook(first_retry_seconds=1, retries=1)
    receiver.answer = lambda request: 422 if request.events[0]["type"].endswith("reserved") else 204
    names = place(shop, 1_000)
    sink.wait_for(lambda shown: shown["owed"] + shown["parked"] == 1_000)
    shop.given(order("paid", {"MUG": 1}, confirm=True))

    sink.wait_for(delivered=1, parked=1_000, owed=0, state="delivering")
    assert {parked["subject"] for parked in sink.parked()} == set(names)


def test_owed_and_parked_events_outlast_a_stop_and_a_kill(receiver, deployment):
    server = deployment.start()
    shop = stocked(server)
    sink = add_webhook(shop, receiver, retries=1)
    parked, cursor = park(sink, receiver), cursor_now(shop)
    sink.set(retries=20).expect(200)
    receiver.reject("early", "late")
    shop.given(order("early", {"MUG": 1}))
    # So that the owed events lie far apart.
    shop.given_many(("/v1/items/MUG", {"low_stock_threshold": number}) for number in range(300))
    shop.given(order("late", {"MUG": 1}), action("early", "confirm"), order("fine", {"MUG": 1}))
    rejections = sink.wait_for(owed=3, delivered=1, cursor=cursor_now(shop))["rejections"]

    for end in (server.stop, server.kill):
        end()
        server.start()
        wait_until(lambda: server.logged("delivering to a sink"), "it to take the lease")
        assert (sink.show()["rejections"], sink.parked()) == (rejections, parked)
    receiver.answer = 204
    shop.given(action("late", "confirm"))
    sink.wait_for(owed=4)
    assert receiver.subjects() == ["fine"]

    sink.do("resume").expect(200)
    receiver.require_in_order(shop.events("order.", cursor))
