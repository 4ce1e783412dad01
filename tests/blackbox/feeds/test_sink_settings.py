"""Setting sinks up, by request or from the file, and where their secrets go."""

import base64
import json

import pytest

from support.clock import wait_until
from support.commands import output_of
from support.metrics import scrape
from support.receiver import SECRET, Answer, Sink, add_webhook, cursor_now, place, stocked
from support.shop import ids, new_id, setting

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store

PASSWORD, TOKEN = "Zq8xPassw0rdJv", "Kw3yT0kenXm7Rb"
SECRETS = [PASSWORD, TOKEN, SECRET.removeprefix("whsec_").rstrip("=")]


@pytest.fixture
def shop(shared_shop):
    return shared_shop


def private_url(receiver):
    return f"http://ann:{PASSWORD}@{receiver.address}/hook?token={TOKEN}"


def secrets_in(text):
    return [secret for secret in SECRETS if secret in text]


def secret_of(size):
    return "whsec_" + base64.b64encode(bytes(size)).decode()


def write_file(server, name="erp", **members):
    """JSON's strings, numbers and lists are TOML's too."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in members.items() if value is not None]
    (server.folder / "holdfast.toml").write_text("\n".join([f"[sinks.{name}]", *lines, ""]))
    server.options["config"] = "holdfast.toml"
    return server


def webhook_to(receiver, **members):
    return {"kind": "webhook", "url": receiver.url, "secret": SECRET, **members}


def test_omitted_members_stay_and_null_clears(shop, webhook, receiver):
    defaults = {"kind": "webhook", "target": receiver.origin, "events": None, "retries": None,
                "first_retry_seconds": None, "lag_alert_seconds": 300, "timeout_seconds": 15,
                "ca_file": None, "connections": 8, "batch_size": 1, "from_file": False}
    changes = {"events": ["holdfast.order.*"], "retries": 2, "first_retry_seconds": 3,
               "lag_alert_seconds": 4, "timeout_seconds": 5, "ca_file": "ca.pem",
               "connections": 6, "batch_size": 7}
    sink = webhook(events=None)
    assert defaults.items() <= sink.show().items()

    for name, value in changes.items():
        sink.set(**{name: value}).expect(200)
    for name in ("url", "secret"):
        for nothing in (None, ""):
            sink.set(**{name: nothing}).invalid(name)
    (listed,) = shop.list("/v1/sinks")
    assert (defaults | changes).items() <= listed.items()
    assert defaults.items() <= sink.set(**dict.fromkeys(changes)).expect(200).items()
    receiver.wait_for_subjects(*place(shop))


@pytest.mark.parametrize("field, value", [
    ("kind", None), ("kind", "pigeon"), ("url", None), ("url", ""), ("url", "/hook"),
    ("url", "ftp://{address}/"), ("url", "http:///hook"), ("url", "http://{address}/a b"),
    ("url", "http://{address}/\r\nHost: x"), ("url", "http://{address}0000/"),
    ("url", f"http://ann:{PASSWORD}/x@{{address}}/"), ("secret", None), ("secret", PASSWORD),
    ("secret", "whsec_" + "*" * 32), ("secret", secret_of(23)), ("secret", secret_of(65)),
    ("secret", f"{SECRET} {PASSWORD}"), ("events", []), ("events", "holdfast.order.*"),
    ("events", ["order.*"]), ("events", ["holdfast.*.confirmed"]), ("events", ["holdfast.order"]),
    ("from", "yesterday"), ("retries", 21), ("first_retry_seconds", 0), ("timeout_seconds", 0),
    ("lag_alert_seconds", -1), ("batch_size", 1_001), ("connections", 0), ("connections", 1.5),
    ("stream", "events"), ("colour", "red")])
def test_a_bad_member_is_refused_and_named(shop, receiver, field, value):
    members = webhook_to(receiver)
    members[field] = value.format(address=receiver.address) if isinstance(value, str) else value
    sink = Sink(shop, new_id())
    reply = sink.set(**{name: given for name, given in members.items() if given is not None})

    assert reply.refused("invalid_request", 400)["field"] in (field, f"{field}[0]")
    assert secrets_in(reply.content.decode()) == []
    shop.get(sink.path).refused("not_found", 404)


def test_a_new_url_keeps_the_cursor_and_ends_the_wait(shop, webhook, receiver, new_receiver):
    sink, moved = webhook(), new_receiver()
    receiver.answer = 503
    names = place(shop)
    sink.wait_for(state="failing")
    sink.set(url=moved.url).invalid("kind")
    sink.set(kind="webhook").invalid("url")

    assert sink.set(kind="webhook", url=moved.url).expect(200)["target"] == moved.origin
    sink.wait_for(state="delivering", delivered=1)
    assert moved.subjects() == names


def test_a_change_of_kind_starts_the_sink_anew(shop, webhook, receiver, new_receiver):
    sink, down = webhook(retries=2), new_receiver(listening=False)
    receiver.answer = 422
    place(shop)
    sink.wait_for(owed=1)
    shown = sink.set(kind="redis", url=f"redis://{down.address}").expect(200)

    assert (shown["owed"], shown["lag_events"]) == (0, 0)
    assert (shown["events"], shown["retries"]) == (None, None) and "batch_size" not in shown
    sink.set(kind="webhook", url=receiver.url).invalid("secret")


def test_there_can_be_100_sinks(receiver, deployment):
    shop = stocked(deployment.start())
    shop.given_many(setting("sinks", f"s{number}", **webhook_to(receiver)) for number in range(100))
    Sink(shop, "more").set(**webhook_to(receiver)).refused("too_many")
    place(shop)

    assert len(receiver.wait_for_requests(100)) == len(shop.list("/v1/sinks", limit=30)) == 100
    Sink(shop, "s0").do("remove").expect(200)
    add_webhook(shop, receiver, "more")


def test_controls_need_the_key_and_a_sink_and_each_is_audited(shop, module_server, webhook):
    sink, unknown = webhook(), Sink(shop, "unknown")
    controls = {"pause": {}, "resume": {}, "replay": {"cursor": "now"}, "remove": {}}
    with module_server.client(None) as stranger:
        for path in ("/v1/sinks", sink.path, "/v1/parked"):
            stranger.get(path).expect(401)
        stranger.post(sink.path, {"retries": 1}).expect(401)
        for verb, body in controls.items():
            stranger.post(f"{sink.path}/{verb}", body).expect(401)
    for verb, body in controls.items():
        unknown.do(verb, **body).refused("not_found", 404)
        shop.post(f"{sink.path}/{verb}", body, dry_run="true").expect(200)
        sink.do(verb, **body, reason=f"to {verb}").expect(200)

    entries = sink.audit()
    assert [(entry["action"], entry["reason"]) for entry in entries] == [
        ("set_sink", None), *((f"{verb}_sink", f"to {verb}") for verb in controls)]
    assert {entry["actor"] for entry in entries} == {"admin"}
    assert entries[0]["before"] is None and entries[-1]["after"] is None
    assert (entries[1]["before"]["paused"], entries[1]["after"]["paused"]) == (False, True)


def test_a_change_of_secret_is_audited_and_a_repeat_is_not(webhook):
    sink = webhook()
    for _ in range(2):
        sink.set(secret=secret_of(24)).expect(200)

    assert [entry["action"] for entry in sink.audit()] == ["set_sink"] * 2


def test_no_reply_log_audit_entry_or_metric_shows_a_secret(new_receiver, deployment):
    down, rejecting, moved = new_receiver(listening=False), new_receiver(), new_receiver()
    # Stock error pages quote the address that was asked for.
    rejecting.answer = lambda request: Answer(404, text=f"Cannot POST {request.path}")
    moved.answer = lambda request: Answer(301, text=f'Moved <a href="{request.path}">here</a>')
    server = deployment.start(first_retry=1, retries=1, lease=1)
    shop = stocked(server)
    sinks = [add_webhook(shop, to, url=private_url(to), lag_alert_seconds=1)
             for to in (down, rejecting, moved)]
    place(shop)
    sinks[1].wait_for(parked=1)
    wait_until(lambda: sinks[0].alerts("sink_lag") and sinks[2].alerts("sink_lag"), "alerts")

    assert sinks[0].show()["target"] == down.origin
    texts = {path: shop.get(f"/v1/{path}").expect(200)
             for path in ("sinks", "parked", "alerts", "events", "audit")}
    texts |= {"set": sinks[0].set(retries=2).expect(200), "log": server.log_text(),
              "remove": sinks[0].do("remove").expect(200), "metrics": scrape(shop)}
    assert [name for name, text in texts.items() if secrets_in(str(text))] == []


def test_a_files_sink_is_steered_by_request_but_changed_in_the_file(receiver, deployment):
    server = write_file(deployment.add(), **webhook_to(receiver, events=["holdfast.order.*"]))
    shop = stocked(server.start())
    sink, cursor = Sink(shop, "erp"), cursor_now(shop)
    names = place(shop)
    assert sink.wait_for(delivered=1)["from_file"]
    sink.set(retries=1).refused("wrong_state")
    sink.do("remove").refused("wrong_state")
    sink.do("pause").expect(200)
    sink.do("replay", cursor=cursor).expect(200)

    server.restart()
    write_file(server, **webhook_to(receiver, retries=2)).restart()
    shown = sink.show()
    assert (shown["state"], shown["retries"], shown["events"]) == ("paused", 2, None)
    assert [entry["actor"] for entry in sink.audit() if entry["action"] == "set_sink"] == [
        "configuration"] * 2
    sink.do("resume").expect(200)
    sink.wait_for(delivered=2)
    assert receiver.subjects() == names * 2


def test_a_sink_that_has_left_the_file_lags_until_it_is_removed(receiver, deployment):
    server = write_file(deployment.add(lease=1), **webhook_to(receiver, lag_alert_seconds=1))
    shop = stocked(server.start())
    sink = Sink(shop, "erp")
    sink.wait_for(delivered=len(shop.events()))
    server.options["config"] = None
    server.restart()
    place(shop)

    wait_until(lambda: sink.alerts("sink_lag"), "the alert")
    shown = sink.show()
    assert shown["state"] == "unattended" and shown["lag_seconds"] > 1
    sink.do("remove").expect(200)
    assert shop.list("/v1/sinks") == shop.list("/v1/alerts", state="firing") == []


@pytest.mark.parametrize("source", ["file", "variables"])
def test_a_files_url_and_secret_are_not_stored(receiver, new_receiver, deployment, source):
    server, overridden = deployment.add(), new_receiver()
    if source == "file":
        write_file(server, "my-erp", **webhook_to(receiver, url=private_url(receiver)))
    else:
        write_file(server, "my-erp", **webhook_to(overridden, secret="not even a secret"))
        server.variables = {"HOLDFAST_SINKS_MY_ERP_URL": private_url(receiver),
                            "HOLDFAST_SINKS_MY_ERP_SECRET": SECRET}
    stocked(server.start())
    assert TOKEN in receiver.wait_for_requests(1)[0].path and overridden.requests == []
    # Until a clean stop, all that it has written is in its log, where nothing is compressed.
    server.kill()

    stored = "".join(file.read_text("latin-1") for file in server.data.rglob("*") if file.is_file())
    assert receiver.origin in stored and receiver.url not in stored
    assert secrets_in(stored + server.log_text()) == []


@pytest.mark.parametrize("members, named", [
    ({"secret": None}, "sinks.erp.secret is required"),
    ({"secret": PASSWORD}, "sinks.erp.secret must be whsec_"),
    ({"url": None}, "sinks.erp.url is required"),
    ({"kind": None, "url": None}, "sinks.erp.url and kind are required"),
    ({"url": f"ann:{PASSWORD}@/"}, "sinks.erp.url must be http://"),
    ({"kind": "pigeon"}, "sinks.erp.kind must be"),
    ({"events": ["order.*"]}, "sinks.erp.events[0] matches no event type"),
    ({"retries": 21}, "sinks.erp.retries must be"),
    ({"stream": "events"}, "sinks.erp.stream is not for a webhook sink"),
    ({"batch-size": 2}, "sinks.erp.batch-size")])
def test_a_mistake_in_a_files_sink_is_bad_usage(receiver, deployment, members, named):
    server = write_file(deployment.add(), **webhook_to(receiver, **members))
    complaint = server.fail_to_start(exit_code=2)

    assert named in complaint and secrets_in(complaint) == []
    assert not server.data.exists()


@pytest.mark.parametrize("text, named", [
    ('sinks = "erp"', "[sinks.NAME]"), ('[sinks]\nkind = "webhook"', "[sinks.NAME]"),
    ('[[sinks]]\nkind = "webhook"', "[sinks.NAME]"), ('[sinks." erp"]', "sinks. erp"),
    (f"[sinks.erp]\nsecret = {SECRET}", "line 2"), ("lease = 0", "lease")])
def test_a_file_of_the_wrong_shape_is_bad_usage(deployment, text, named):
    server = deployment.add(config="holdfast.toml")
    (server.folder / "holdfast.toml").write_text(text + "\n")
    complaint = server.fail_to_start(exit_code=2)

    assert named in complaint and secrets_in(complaint) == []


@pytest.mark.stores("postgres")
def test_restore_pauses_the_sinks_that_the_backup_holds(receiver, deployment):
    server = deployment.start()
    add_webhook(stocked(server), receiver, "erp").wait_for(cursor=cursor_now(server.shop))
    output_of(server.command("backup", "copy"))
    data = server.folder / "restored"
    assert "erp is paused" in output_of(server.command("restore", "copy", "--data", data))

    copy = deployment.start(store=None, data=data).shop
    sink, names = Sink(copy, "erp"), place(copy)
    receiver.require_quiet()
    assert sink.show()["state"] == "paused" and receiver.requests == []
    assert sink.audit()[-1]["action"] == "pause_sink"
    sink.do("resume").expect(200)
    receiver.wait_for_subjects(*names)


@pytest.mark.stores("postgres")
def test_migrate_keeps_a_sinks_cursor_and_what_it_owes(receiver, deployment, database):
    source, destination = deployment.start(store=None), deployment.add()
    sink = add_webhook(stocked(source), receiver, "erp")
    receiver.wait_for_subjects(*place(source.shop, 3))
    receiver.answer = 422
    place(source.shop)
    sink.wait_for(owed=1)
    sink.do("pause").expect(200)
    place(source.shop)
    before = sink.show()
    source.stop()
    output_of(source.command("migrate", source.data, database.url))

    sink = Sink(destination.start().shop, "erp")
    kept = ("cursor", "state", "rejections", "delivered", "lag_events", "events")
    assert {name: before[name] for name in kept}.items() <= sink.show().items()
    receiver.answer = 204
    sink.do("resume").expect(200)
    sink.wait_for(lag_events=0)
    assert sorted(ids(receiver.accepted)) == sorted(ids(destination.shop.events("order.")))
