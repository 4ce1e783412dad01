"""The Java, PHP and k6 examples, run as examples/README.md says."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.clock import PATIENCE_SECONDS
from support.http_proxy import Exchange, http_proxy
from support.server import isolated_environment
from support.shop import action, new_id, order, setting

ROOT = Path(__file__).parents[2]
CHECKOUTS = {
    # The option only shortens the start.
    "java": ["java", "-XX:TieredStopAtLevel=1", ROOT / "examples/java/Checkout.java"],
    "php": ["php", ROOT / "examples/php/checkout.php"]}

pytestmark = pytest.mark.one_store


@pytest.fixture(scope="module")
def server(module_server):
    return module_server


@pytest.fixture
def sku(shop):
    shop.receive({(name := new_id()): 5})
    return name


def run(command, server, url, **variables):
    environment = isolated_environment(server.folder, HOLDFAST_URL=url, HOLDFAST_KEY=server.key,
                                       **variables)
    return subprocess.run(command, env=environment, cwd=server.folder, capture_output=True,
                          text=True, stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)


@pytest.fixture(params=CHECKOUTS)
def checkout(request, server):
    def checkout(order_id, sku, url=server.url, **variables):
        """Orders two. Returns the exit code, and the outcome that it printed."""
        result = run([*CHECKOUTS[request.param], order_id, sku, "2"], server, url, **variables)
        assert result.stdout.startswith(f"{order_id}: "), result.stdout + result.stderr
        return result.returncode, result.stdout.removeprefix(f"{order_id}: ").strip()

    return checkout


def test_an_order_counts_once_through_a_timeout_lost_replies_a_503_and_a_429(
        server, shop, checkout, sku):
    def unavailable(exchange):
        exchange.ask_server()  # A 503 does not say that nothing happened.
        exchange.answer(503)

    def too_many(exchange):
        limited.append(exchange)
        exchange.answer(429, headers={"Retry-After": 1})

    def treat(exchange):
        faults = for_payment if exchange.path.endswith("/confirm") else for_order
        (faults.pop(0) if faults else Exchange.pass_on)(exchange)

    for_order = [Exchange.stall_reply, Exchange.lose_reply, unavailable]
    for_payment, limited = [too_many, Exchange.lose_reply], []
    order_id = f'a/b "c"+{new_id()}'
    with http_proxy(server, treat) as proxy:
        assert checkout(order_id, sku, proxy.url, TIMEOUT_SECONDS="1") == (0, "confirmed")

    assert not for_order and not for_payment
    assert len({json.dumps(exchange.body) for exchange in proxy.exchanges}) == 2
    next_try = proxy.exchanges[proxy.exchanges.index(limited[0]) + 1]
    assert next_try.arrived_at - limited[0].arrived_at >= 1
    assert shop.counters(sku) == (5, 0, 2)
    assert [event["type"] for event in shop.events() if event["subject"] == order_id] == [
        "holdfast.order.reserved", "holdfast.order.confirmed"]


def test_a_200_for_a_cancelled_order_is_not_paid_for(shop, checkout, sku):
    shop.given(order(order_id := new_id(), {sku: 2}), action(order_id, "cancel"))
    assert checkout(order_id, sku) == (1, "cancelled")
    assert shop.list("/v1/refunds", order=order_id) == []


def test_a_refusal_is_reported_and_not_sent_again(server, shop, checkout, sku):
    def cancel_before_the_payment(exchange):
        if exchange.path.endswith("/confirm"):
            shop.given(action(order_id, "cancel"))
        exchange.pass_on()

    order_id = new_id()
    with http_proxy(server, cancel_before_the_payment) as proxy:
        assert checkout(order_id, sku, proxy.url) == (1, "refund_due")
    assert len(proxy.exchanges) == 2


@pytest.fixture
def k6(server, tmp_path):
    path = os.pathsep.join([os.environ["PATH"], str(ROOT / "build/tools/k6/bin")])
    if not (program := shutil.which("k6", path=path)):
        pytest.skip("there is no k6: ./dev test installs it if there is micromamba")

    def k6(url):
        """Returns the exit code, the metrics that crossed a threshold, and the counts."""
        summary = tmp_path / "summary.json"
        result = run([program, "run", "--quiet", "--no-usage-report", "--address=",
                      f"--summary-export={summary}", ROOT / "examples/k6/load.js"],
                     server, url, UNITS="20", BUYERS="60", RETURNS="10", COPIES="3", VUS="8")
        assert summary.exists(), result.stderr
        metrics = json.loads(summary.read_text())["metrics"]
        judged = {name: metric for name, metric in metrics.items() if "thresholds" in metric}
        crossed = {name for name, metric in judged.items() if any(metric["thresholds"].values())}
        return result.returncode, crossed, {name: judged[name]["count"] for name in judged}

    return k6


def test_the_k6_script_passes(server, k6):
    assert k6(server.url) == (0, set(), {"sold": 20, "oversold": 0, "restocked": 10,
                                         "restocked_twice": 0, "unexpected_replies": 0})


def test_the_k6_script_fails_on_an_oversell_and_on_a_double_restock(server, shop, k6):
    def spoil(exchange):
        if exchange.path == "/v1/adjustments":
            shop.given(setting("items", exchange.body["lines"][0]["sku"], backorder_limit=1))
        if exchange.path == "/v1/returns":
            exchange.body["id"] = new_id()
        exchange.pass_on()

    with http_proxy(server, spoil) as proxy:
        exit_code, crossed, counts = k6(proxy.url)
    assert (exit_code, crossed) == (99, {"sold", "oversold", "restocked", "restocked_twice"})
    assert (counts["oversold"], counts["restocked_twice"]) == (1, 20)
