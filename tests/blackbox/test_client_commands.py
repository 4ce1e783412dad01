"""`holdfast check`, `demo` and `extend-holds`, and the exit codes that all commands share."""

import json
import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from support.client import encode
from support.clock import from_now, sleep_past
from support.commands import complaint_of, output_of
from support.shop import order, setting

COMMANDS = [["check"], ["demo", "--buyers", "5"], ["extend-holds", "--seconds", "60"],
            ["check", "--repair", "--yes"], ["report", "stock"], ["trace", "o"],
            ["compensations", "list"], ["backup", "copy"]]


@contextmanager
def stand_in(status, content):
    """The URL of a server that gives one answer, which a healthy Holdfast would not."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        thread = Thread(target=listener.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()
            thread.join()


def test_check_reports_what_it_recounted(server, shop):
    shop.receive({"MUG": 5, "CUP": 5})
    shop.given(order("o", {"MUG": 1}))

    assert "no drift" in output_of(server.command("check"))
    report = json.loads(output_of(server.command("check", "--json")))
    assert [report[field] for field in ("ok", "levels", "movements", "orders", "findings")] == [
        True, 2, 3, 1, []]


@pytest.mark.one_store
def test_check_exits_1_and_names_a_finding(module_server):
    finding = {"kind": "level", "subject": "MUG", "detail": "is 1 too high"}
    report = {**module_server.shop.show("check"), "ok": False, "finding_count": 1,
              "findings": [finding]}
    with stand_in(200, encode(report)) as url:
        text = module_server.command("check", HOLDFAST_URL=url)
        as_json = module_server.command("check", "--json", HOLDFAST_URL=url)

    assert text.returncode == as_json.returncode == 1
    assert "MUG" in text.stdout and "is 1 too high" in text.stdout
    assert json.loads(as_json.stdout) == report


@pytest.mark.one_store
@pytest.mark.parametrize("status, content", [(502, b"<h1>Bad Gateway</h1>"), (200, b"{}")])
def test_check_never_passes_on_an_answer_that_is_not_holdfasts(module_server, status, content):
    with stand_in(status, content) as url:
        complaint_of(module_server.command("check", HOLDFAST_URL=url), 1)


def test_the_demos_figures_agree_with_the_server_and_it_leaves_real_stock_alone(server, shop):
    shop.given(setting("warehouses", "a-lorry", sellable=False), setting("warehouses", "shop"))
    shop.receive({"MUG": 5}, "shop")
    figures = json.loads(output_of(server.command(
        "demo", "--units", "50", "--buyers", "500", "--connections", "16", "--json")))

    assert (figures["oversold"], figures["check_ok"]) == (0, True)
    assert figures["sold"] + figures["left"] + figures["refused"] == 500
    assert figures["sold"] == len(shop.list("/v1/orders", state="shipped")) >= 50
    assert figures["returned"] == len(shop.list("/v1/returns")) > 0
    assert shop.available(figures["sku"]) == 50 - figures["sold"] + figures["returned"]
    assert shop.counters("MUG") == (5, 0, 0)


def test_the_demo_runs_again_and_again_even_on_an_overloaded_server(deployment):
    server = deployment.start(max_queue=4)
    for _ in range(2):
        assert "no drift" in output_of(server.command(
            "demo", "--units", "10", "--buyers", "50", "--connections", "8"))


def test_extend_holds_keeps_open_holds_past_their_deadline_and_a_restart(server, shop):
    shop.receive({"MUG": 5})
    hold = shop.given(order("o", {"MUG": 1}, hold_seconds=2))
    until = from_now(hours=1)
    answer = json.loads(output_of(server.command("extend-holds", "--until", until, "--json")))
    assert answer["expires_at"] == until
    server.restart()
    sleep_past(hold["expires_at"])

    held = shop.show("orders", "o")
    assert (held["state"], held["expires_at"], held["version"]) == ("reserved", until, 1)
    earliest = from_now(hours=2)
    output_of(server.command("extend-holds", "--seconds", "7200"))
    assert earliest <= shop.show("orders", "o")["expires_at"] <= from_now(hours=2)


def test_a_refusal_exits_1_with_the_servers_reason(module_server):
    result = module_server.command("extend-holds", "--until", from_now(days=31))

    assert "30 days" in complaint_of(result, 1)


@pytest.mark.one_store
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_wrong_key_or_an_absent_server_exits_1(module_server, command):
    assert "401" in complaint_of(module_server.command(*command, HOLDFAST_KEY="wrong"), 1)
    # Bound and not listening, so that nothing else can be at this port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "127.0.0.1:%d" % closed.getsockname()[1]
        result = module_server.command(*command, HOLDFAST_URL=f"http://{address}")
    assert address in complaint_of(result, 1)


@pytest.mark.one_store
@pytest.mark.parametrize("arguments", [
    "", "frobnicate", "check --colour", "check extra", "demo --units 0", "demo --buyers many",
    "extend-holds", "extend-holds --until soon", "extend-holds --seconds 0",
    "extend-holds --seconds 5 --until 2030-01-01T00:00:00Z",
    "report", "report sales", "report stock --since yesterday", "report stock --until 2030-02-30",
    "report returns --since 2030-01-02 --until 2030-01-01", "reconcile", "reconcile missing.csv",
    "trace", "backup", "restore --data restored", "compensations", "compensations undo",
    "compensations retry 1", "compensations discard --reason all",
    "compensations force 1 --state failed --reason both",
])
def test_bad_usage_exits_2(module_server, arguments):
    complaint_of(module_server.command(*arguments.split()), 2)


@pytest.mark.one_store
def test_a_malformed_url_or_key_exits_2_and_is_named(module_server):
    for name, value in [("HOLDFAST_URL", module_server.url.replace("http", "ftp")),
                        ("HOLDFAST_KEY", "two\nlines")]:
        assert name in complaint_of(module_server.command("check", **{name: value}), 2)


@pytest.mark.one_store
@pytest.mark.parametrize("arguments, expected", [
    ("--help", "extend-holds"), ("--version", "holdfast "), ("serve --help", "--listen"),
    ("demo --help", "--buyers")])
def test_help_exits_0(module_server, arguments, expected):
    assert expected in output_of(module_server.command(*arguments.split()))
