"""Compensations on a real server: the command, retries by the real clock, logs and the audit."""

import http.client
from contextlib import closing
from datetime import datetime

from support.clock import wait_until
from support.commands import complaint_of, json_lines_of, output_of
from support.shop import action, adjustment, freeze, goods_back, ids, order


def run(server, *arguments, exit_code=0):
    return json_lines_of(server.command("compensations", *arguments, "--json"), exit_code)


def states(compensations):
    return {item["reference"]: item["state"] for item in compensations}


def compensation_of(shop, reference):
    (found,) = shop.list("/v1/compensations", reference=reference)
    return found


def log_of(server, compensation):
    return [entry for entry in server.log() if entry.get("compensation") == compensation["id"]]


def one_of_each(shop):
    """Leaves `unknown` and `frozen` pending, and `cancelled` failed."""
    shop.receive({"MUG": 5})
    shop.given(goods_back("unknown", {"A&B +茶": 1}), order("o", {"MUG": 1}, confirm=True),
               goods_back("cancelled", {"MUG": 1}, order="o"), action("o", "cancel"),
               freeze("f"), adjustment("frozen", {"MUG": 2}))


def test_list_takes_ids_or_filters(server, shop):
    one_of_each(shop)

    assert run(server, "list") == shop.list("/v1/compensations")
    for arguments, references in [
            (["--state", "failed"], ["cancelled"]), (["--sku", "A&B +茶"], ["unknown"]),
            (["--state", "pending", "--kind", "return"], ["unknown"]),
            (["--cause", "warehouse_frozen"], ["frozen"]), (["--reference", "frozen"], ["frozen"]),
            (["--archived", "true"], []), ([compensation_of(shop, "frozen")["id"]], ["frozen"])]:
        assert list(states(run(server, "list", *arguments))) == references, arguments
    line = output_of(server.command("compensations", "list", "--state", "failed"))
    assert all(word in line for word in ("failed", "cancelled", "MUG", "order_changed"))


def test_an_action_exits_1_if_any_is_left_failed(server, shop):
    one_of_each(shop)
    all_ids = ids(shop.list("/v1/compensations"))

    assert states(run(server, "retry", "--state", "pending", "--reason", "a")) == {
        "unknown": "pending", "frozen": "pending"}
    assert states(run(server, "force", *all_ids, "--reason", "b", exit_code=1)) == {
        "unknown": "done", "cancelled": "failed", "frozen": "done"}
    assert states(run(server, "discard", *all_ids, "--reason", "c")) == {
        "unknown": "done", "cancelled": "discarded", "frozen": "done"}
    assert run(server, "retry", "--state", "failed", "--reason", "d") == []
    assert (shop.available("MUG"), shop.available("A&B +茶")) == (7, 1)
    assert [entry["reason"] for entry in shop.list("/v1/audit", target=all_ids[0])][:2] == [
        "a", "b"]


def test_one_unknown_id_changes_nothing(server, shop):
    one_of_each(shop)
    before = shop.snapshot()
    result = server.command("compensations", "discard", *ids(before["compensations"]), "absent",
                            "--reason", "tidy")

    assert "absent" in complaint_of(result, 1)
    assert shop.snapshot() == before


def test_more_than_a_thousand_are_each_acted_on_once(server, shop):
    shop.given_many(goods_back(f"r{number}", {f"S{number}": 1}) for number in range(2_500))
    all_ids = ids(run(server, "list"))
    assert len(set(all_ids)) == 2_500

    assert ids(run(server, "retry", "--state", "pending", "--reason", "again")) == all_ids
    assert {item["attempts"] for item in shop.list("/v1/compensations")} == {1}
    assert ids(run(server, "discard", *all_ids[:1_100], "--reason", "wrong")) == all_ids[:1_100]
    assert ids(run(server, "force", "--state", "pending", "--reason", "new")) == all_ids[1_100:]
    assert len(shop.list("/v1/returns", state="restocked")) == 1_400


def test_retries_back_off_across_a_crash_and_end_in_one_alert(deployment):
    server = deployment.start(first_retry=1, retries=2)
    shop = server.shop
    shop.given(goods_back("r", {"KETTLE": 3}))
    server.kill()
    server.start()
    # Reading the log sends no request, so only the server's own timer can bring this about.
    wait_until(lambda: server.logged("alert firing"), "an alert")

    failed = compensation_of(shop, "r")
    assert (failed["state"], failed["attempts"]) == ("failed", 2)
    first, last = log_of(server, failed)
    assert [(entry["message"], entry["attempt"]) for entry in (first, last)] == [
        ("compensation pending", "1"), ("compensation failed", "2")]
    waited = datetime.fromisoformat(last["time"]) - datetime.fromisoformat(failed["created_at"])
    assert waited.total_seconds() >= 1 + 2
    (alert,) = shop.list("/v1/alerts", kind="compensation_failed")
    assert (alert["subject"], alert["state"]) == (failed["id"], "firing")

    shop.receive({"KETTLE": 1})
    assert shop.available("KETTLE") == 1
    run(server, "retry", "--state", "failed", "--cause", "unknown_sku", "--reason", "imported")
    assert shop.available("KETTLE") == 4
    assert shop.show("alerts", alert["id"])["state"] == "resolved"


def test_each_change_is_logged_and_a_dry_run_or_repeat_is_not(server, shop):
    shop.send(goods_back("dry", {"KETTLE": 1}), dry_run="true").expect(202)
    shop.given(*[goods_back('r "1"', {"KETTLE": 3})] * 2)
    shop.receive({"KETTLE": 1})
    done = compensation_of(shop, 'r "1"')
    server.stop()

    fields = "message", "compensation", "kind", "reference", "sku", "quantity", "attempt", "cause"
    assert [[entry[field] for field in fields] for entry in server.log() if "attempt" in entry] == [
        [f"compensation {state}", done["id"], "return", 'r "1"', "KETTLE", "3", "0", "unknown_sku"]
        for state in ("pending", "done")]


def test_a_batch_logs_50_changes_and_counts_the_rest(server, shop):
    shop.given_many(goods_back(f"r{number}", {"KETTLE": 1}) for number in range(120))
    run(server, "discard", "--state", "pending", "--reason", "wrong SKU")
    server.stop()

    assert len(server.logged("compensation discarded")) == 50
    assert server.logged("more compensations and alerts changed")[-1]["count"] == "70"


def test_the_audit_log_has_the_connections_address_whatever_the_headers_say(server, shop):
    headers = {"Authorization": f"Bearer {server.key}", "X-Forwarded-For": "192.0.2.1"}
    with closing(http.client.HTTPConnection(*server.address,
                                            source_address=("127.0.0.2", 0))) as connection:
        connection.request("POST", "/v1/items/MUG", "{}", headers)
        assert connection.getresponse().status == 200
    shop.given_many([adjustment("a", {"MUG": 1})])
    shop.post("/v1/backup/start")

    assert [(entry["action"], entry["actor"], entry["address"])
            for entry in shop.list("/v1/audit")] == [
        ("set_item", "admin", "127.0.0.2"), ("adjust", "admin", "127.0.0.1"),
        ("backup", "admin", "127.0.0.1")]


def test_the_configuration_file_takes_the_options_for_compensations(deployment):
    server = deployment.add(config="holdfast.toml")
    (server.folder / "holdfast.toml").write_text(
        'first-retry = 1\nretries = 1\ncompensations-at-once = 2\narchive-days = 1\n'
        'check-every = 60\ncompensate-max-qty = 2000\ncompensate-warehouse = "east wing"\n')
    shop = server.start().shop
    shop.given(("/v1/warehouses/east%20wing", {}), ("/v1/warehouses/west", {}))
    shop.given(("/api/inventory/compensate",
                {"return_id": "r", "items": [{"sku_id": 7, "qty": 2_000}]}))

    (failed,) = wait_until(lambda: shop.list("/v1/compensations", state="failed"), "it to fail")
    assert failed["attempts"] == 1
    run(server, "force", failed["id"], "--reason", "new")
    assert shop.counters("7", "east wing") == (2_000, 0, 0)
