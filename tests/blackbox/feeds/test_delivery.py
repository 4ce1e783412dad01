"""The delivery loop: what it delivers, in what order, and how an operator steers it."""

import os
import random
import shutil
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from support.clock import wait_until
from support.crowd import Crowd
from support.metrics import figures, scrape
from support.receiver import add_webhook, cursor_now, place, require_wait, stocked
from support.shop import action, ids, new_id, order

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store


@pytest.fixture
def shop(shared_shop):
    return shared_shop


def life_of(name):
    return [order(name, {"MUG": 2}), action(name, "confirm"),
            action(name, "ship", {"MUG": 1}, id="first"), action(name, "ship", id="rest")]


def test_it_tells_of_each_committed_change_and_of_nothing_else(shop, webhook, receiver):
    sink, cursor, name = webhook(events=None), cursor_now(shop), new_id()
    shop.send(order("refused", {"MUG": 10**7})).refused("out_of_stock")
    shop.send(order("dry", {"MUG": 1}), dry_run="true").expect(201)
    shop.send(order("invalid", {"MUG": -1})).expect(400)
    shop.receive({"MUG": 1})
    shop.given(order(name, {"MUG": 1}), order(name, {"MUG": 1}), action(name, "cancel"))
    events = shop.events(cursor=cursor)
    shown = sink.wait_for(cursor=events[-1]["id"])

    assert len(events) == len(receiver.requests) == shown["delivered"] == 3
    receiver.require_in_order(events)
    assert (shown["state"], shown["lag_events"], shown["lag_seconds"]) == ("delivering", 0, 0)
    assert shown["delivered_at"] >= events[-1]["time"] and shown["node"]


def test_a_filter_takes_types_and_their_starts_and_passes_over_the_rest(shop, webhook, receiver):
    sink = webhook(events=["holdfast.order.confirmed", "holdfast.order.s*", "holdfast.adj*"])
    shop.receive({"MUG": 1})
    shop.given(*life_of(new_id()))
    place(shop, 50)
    shown = sink.wait_for(cursor=cursor_now(shop))

    assert sorted(event["type"] for event in receiver.accepted) == [
        "holdfast.adjustment.applied", "holdfast.order.confirmed", "holdfast.order.shipped"]
    assert (shown["delivered"], shown["lag_events"]) == (3, 0)


def test_a_new_sink_starts_from_now_or_from_the_oldest(new_receiver, deployment):
    shop, late, thorough = stocked(deployment.start()), new_receiver(), new_receiver()
    place(shop, 3)
    cursor = cursor_now(shop)
    sinks = [add_webhook(shop, late, events=None),
             add_webhook(shop, thorough, events=None, **{"from": "oldest"})]
    place(shop)

    for sink in sinks:
        sink.wait_for(cursor=cursor_now(shop))
    late.require_in_order(shop.events(cursor=cursor))
    thorough.require_in_order(shop.events())


@pytest.mark.parametrize("batch_size", [1, 7])
def test_each_subject_stays_in_order_through_failures(shop, webhook, receiver, batch_size):
    sink, cursor = webhook(batch_size=batch_size, retries=20), cursor_now(shop)
    chance, lock, open_for, overlaps = random.Random(1), threading.Lock(), Counter(), []

    def erratically(request):
        with lock:
            overlaps.extend(name for name in request.subjects if open_for[name])
            open_for.update(request.subjects)
            status, delay = chance.choice([204] * 16 + [422, 500, 502, 503]), chance.random()
        time.sleep(delay / 500)
        with lock:
            open_for.subtract(request.subjects)
        return status

    def has_caught_up():
        return sink.do("resume").expect(200)["lag_events"] == 0

    receiver.answer = erratically
    for _ in range(6):
        shop.given_many(write for _ in range(10) for write in life_of(new_id()))
    wait_until(has_caught_up, "the sink to catch up")

    receiver.require_in_order(shop.events(cursor=cursor))
    assert len(receiver.accepted) == 240 and overlaps == []
    assert any(request.status != 204 for request in receiver.requests)


def test_a_target_that_is_down_gets_everything_once_it_is_up(shop, webhook, new_receiver):
    down = new_receiver(listening=False)
    sink, cursor = webhook(down, first_retry_seconds=3_600), cursor_now(shop)
    shop.given(*life_of(new_id()))
    shown = sink.wait_for(state="failing")

    assert "connect" in shown["error"] and shown["lag_seconds"] > 0
    assert (shown["lag_events"], shown["owed"], shown["delivered_at"]) == (4, 0, None)
    down.listen()
    down.require_in_order(shop.events(cursor=cursor))
    sink.wait_for(state="delivering", error=None, lag_events=0, delivered=4)


def test_the_wait_of_a_failing_sink_doubles_five_times_and_resume_ends_it(shop, webhook, receiver):
    sink, shown = webhook(), {"next_attempt_at": None}

    def require_next_wait(seconds):
        shown.update(sink.wait_for(
            lambda now: now["next_attempt_at"] not in (None, shown["next_attempt_at"])))
        require_wait(shown["next_attempt_at"], receiver.requests[-1], seconds)
        assert (shown["state"], shown["owed"], shown["parked"]) == ("failing", 0, 0)

    receiver.answer = 503
    names = place(shop)
    require_next_wait(60)
    for seconds in (120, 240, 480, 960, 960, 960):
        sink.do("resume").expect(200)
        require_next_wait(seconds)
    assert len(receiver.requests) == 7

    receiver.answer = 204
    sink.do("resume").expect(200)
    receiver.wait_for_subjects(*names)
    receiver.answer = 503
    place(shop)
    require_next_wait(60)


def test_a_sink_waits_as_the_server_says_and_new_events_do_not_hurry_it(receiver, deployment):
    shop = stocked(deployment.start(first_retry=600))
    sink = add_webhook(shop, receiver)
    receiver.answer = 503
    place(shop)
    shown = sink.wait_for(state="failing")
    place(shop)
    receiver.require_quiet()

    (request,) = receiver.requests
    require_wait(shown["next_attempt_at"], request, 600)


@pytest.mark.stores("embedded", "postgres")
def test_nothing_committed_after_a_pause_goes_until_it_is_resumed(shop, webhook, receiver):
    sink, names = webhook(), []
    for _ in range(5):
        assert sink.do("pause", reason="upgrade").expect(200)["state"] == "paused"
        names += place(shop)
        if len(names) == 1:
            receiver.require_quiet()
        assert sink.show()["lag_events"] > 0 and names[-1] not in receiver.subjects()

        assert sink.do("resume").expect(200)["state"] != "paused"
        receiver.wait_for_subjects(*names)
    assert receiver.subjects() == names


def test_a_replay_delivers_from_just_after_its_cursor(receiver, deployment):
    shop = stocked(deployment.start())
    sink = add_webhook(shop, receiver, events=None, connections=1)
    place(shop, 4)
    events = shop.events()

    for cursor, expected in [(events[-3]["id"], events[-2:]), ("oldest", events)]:
        sink.wait_for(cursor=events[-1]["id"])
        receiver.accepted.clear()
        assert sink.do("replay", cursor=cursor).expect(200)["lag_events"] == len(expected)
        sink.wait_for(lag_events=0)
        assert receiver.accepted == expected


@pytest.mark.parametrize("to", ["now", "an event"])
def test_a_replay_forward_skips_what_lies_between_and_what_is_owed(shop, webhook, receiver, to):
    sink = webhook()
    receiver.answer = 422
    place(shop)
    sink.wait_for(owed=1)
    sink.do("pause").expect(200)
    place(shop, 3)
    shown = sink.do("replay", cursor="now" if to == "now" else cursor_now(shop)).expect(200)
    assert (shown["state"], shown["owed"], shown["lag_events"]) == ("paused", 0, 0)

    receiver.answer = 204
    names = place(shop)
    sink.do("resume").expect(200)
    sink.wait_for(lag_events=0)
    assert receiver.subjects() == names


def test_a_replay_needs_a_cursor_of_this_shop(shop, webhook):
    sink, (number, token) = webhook(), cursor_now(shop).split("-")

    sink.do("replay").invalid("cursor")
    sink.do("replay", cursor="yesterday").invalid("cursor")
    for cursor in (f"{int(number) + 1_000}-{token}", f"{number}-{token[::-1]}"):
        sink.do("replay", cursor=cursor).refused("cursor_lost", 410)
    assert [entry["action"] for entry in sink.audit()] == ["set_sink"]


def test_a_removed_sink_delivers_no_more_and_its_name_starts_anew(shop, webhook, receiver):
    sink = webhook()
    receiver.wait_for_subjects(*place(shop))
    sink.do("remove").expect(200)
    place(shop)
    receiver.require_quiet()

    shop.get(sink.path).refused("not_found", 404)
    assert sink.id not in ids(shop.list("/v1/sinks"))
    wait_until(lambda: sink.id not in scrape(shop), "its metrics to go")
    webhook(id=sink.id)
    receiver.wait_for_subjects(*place(shop))
    sink.wait_for(delivered=1, lag_events=0)
    assert len(receiver.requests) == 2


def test_lag_raises_an_alert_which_another_webhook_delivers(new_receiver, deployment):
    pager, down, idle = new_receiver(), new_receiver(listening=False), new_receiver()
    shop = stocked(deployment.start(lease=1))
    add_webhook(shop, pager, events=["holdfast.alert.*"])
    failing, paused = (add_webhook(shop, to, lag_alert_seconds=1) for to in (down, idle))
    patient = add_webhook(shop, down)
    paused.do("pause").expect(200)
    place(shop)
    pager.wait_for_requests(2)

    for sink, cause in [(failing, "connect"), (paused, "paused")]:
        (alert,) = sink.alerts("sink_lag")
        assert alert["state"] == "firing" and cause in alert["detail"]
        assert sink.show()["lag_seconds"] > 1
    assert patient.alerts("sink_lag") == []
    assert figures(shop)['alerts_firing{kind="sink_lag"}'] == 2

    failing.do("remove").expect(200)
    paused.do("resume").expect(200)
    pager.wait_for_requests(4)
    pager.require_in_order(shop.events("alert."))
    assert [alert["state"] for alert in shop.list("/v1/alerts")] == ["resolved"] * 2


def test_the_metrics_follow_each_sink_and_promtool_accepts_them(shop, webhook, new_receiver):
    choosy, broken = new_receiver(), new_receiver()
    sinks = [webhook(choosy), webhook(broken, connections=1), webhook(id='odd "\\ name')]
    sinks[2].do("pause").expect(200)
    choosy.reject("unwanted")
    broken.answer = 503
    shop.given(order("unwanted", {"MUG": 1}))
    place(shop, 2)
    expected = {"lag_events": (1, 3, 3), "delivered_total": (2, 0, 0), "parked": (0, 0, 0),
                "rejections_total": (1, 0, 0), "failures_total": (0, 1, 0), "failing": (0, 1, 0),
                "paused": (0, 0, 1), "leased": (1, 1, 1)}
    labels = [sinks[0].id, sinks[1].id, r'odd \"\\ name']

    def of_each_sink(name):
        found = figures(shop)
        return tuple(found.get(f'sink_{name}{{sink="{label}"}}') for label in labels)

    for name, values in expected.items():
        wait_until(lambda: of_each_sink(name) == values, f"{name} to be {values}")
    wait_until(lambda: min(of_each_sink("lag_seconds")) > 0, "each to lag")
    tools = Path(__file__).parents[3] / "build/tools"
    promtool = shutil.which("promtool", path=f"{os.environ['PATH']}{os.pathsep}{tools}")
    assert promtool, "promtool is missing: ./dev test fetches it"
    subprocess.run([promtool, "check", "metrics"], input=scrape(shop), text=True, check=True)


def test_a_dead_or_hung_sink_holds_up_no_order_nor_sink_nor_stop(new_receiver, deployment):
    down, hung, well = new_receiver(listening=False), new_receiver(), new_receiver()
    hung.answer = hung.hang
    server = deployment.start()
    shop = stocked(server)
    _, hung_sink, _ = (add_webhook(shop, to, timeout_seconds=300) for to in (down, hung, well))
    place(shop, 8)
    hung.wait_for_requests(8)
    for _ in range(20):
        shop.given(*life_of(new_id()))
    well.require_in_order(shop.events("order."))
    server.stop()

    # What the stop cut short was not rejected, so none of it has to wait for a retry.
    hung.answer = 204
    server.start()
    assert hung_sink.show()["rejections"] == []
    hung.require_in_order(shop.events("order."))
    assert len(well.requests) == 88


def test_a_clean_stop_waits_for_an_answer_and_repeats_nothing(receiver, deployment):
    server = deployment.start()
    sink = add_webhook(stocked(server), receiver, connections=1)
    receiver.answer = receiver.hang
    names = place(server.shop, 3)
    receiver.wait_for_requests(1)
    server.process.terminate()
    wait_until(lambda: server.logged("stopping"), "the stop to begin")
    receiver.release()
    assert server.wait() == 0
    server.start()

    sink.wait_for(lag_events=0, delivered=3)
    assert receiver.subjects() == names


@pytest.mark.stores("embedded", "postgres")
def test_no_event_is_missing_after_kills_under_load(new_receiver, deployment, store):
    singly, together = new_receiver(), new_receiver()
    server = deployment.start(lease=1)
    crowd, cursor = Crowd(server.shop), cursor_now(server.shop)
    add_webhook(server.shop, singly, events=None)
    add_webhook(server.shop, together, events=None, batch_size=50)
    for _ in range(3 if store == "embedded" else 1):
        count = len(singly.requests)
        with crowd.rushing(warm_up_writes=150):
            singly.wait_for_requests(count + 100)
            server.kill()
        server.start()
    crowd.settle_doubts()

    assert crowd.recorded() == crowd.acknowledged()
    for receiver in (singly, together):
        receiver.require_in_order(server.shop.events(cursor=cursor))
