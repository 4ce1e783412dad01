import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.clock import wait_until
from support.metrics import figures, scrape
from support.shop import action, freeze, goods_back, order, setting

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/prometheus-rules.yml"
DASHBOARD = json.loads((ROOT / "deploy/grafana-dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]

pytest_plugins = ["support.receiver"]

# Each node counts only what it does itself.
pytestmark = pytest.mark.one_node


def promtool(*arguments, text=None):
    path = os.pathsep.join([os.environ["PATH"], str(ROOT / "build/tools")])
    program = shutil.which("promtool", path=path)
    assert program, "promtool is missing: ./dev test fetches it"
    result = subprocess.run([program, *arguments], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_figures_follow_the_shop_and_gauges_outlast_a_restart(server, shop):
    shop.receive({"MUG": 3})
    shop.given(order("held", {"MUG": 1}), order("paid", {"MUG": 1}), action("paid", "confirm"),
               order("waits", {"MUG": 9}, wait_seconds=600),
               goods_back("fails", {"MUG": 1}, order="paid"), action("paid", "cancel"),
               goods_back("works", {"NEW": 1}), setting("items", "NEW"),
               freeze("f"), goods_back("frozen", {"MUG": 1}))
    shop.send(order("refused", {"MUG": 9})).refused("out_of_stock")
    shop.get("/no/such/path").expect(404)
    shop.require_no_drift()

    gauges = {"holds_open": 1, "orders_waiting": 1, "compensations_pending": 1,
              "compensations_failed": 1, "compensations_delayed": 0,
              'alerts_firing{kind="compensation_failed"}': 1,
              'alerts_firing{kind="discrepancy"}': 0}
    counters = {'requests_total{route="POST /v1/orders",status="201"}': 2,
                'requests_total{route="POST /v1/orders",status="409"}': 1,
                'requests_total{route="none",status="404"}': 1,
                'request_duration_seconds_count{route="POST /v1/orders"}': 4,
                "commit_duration_seconds_count": 11, 'events_total{type="order_reserved"}': 2,
                'compensations_total{state="pending"}': 3, 'compensations_total{state="done"}': 1,
                'compensation_failures_total{cause="order_changed"}': 1,
                "compensation_delay_seconds_count": 1, "checks_total": 1,
                "discrepancies_found_total": 0}
    found = figures(shop)
    assert {name: found[name] for name in gauges | counters} == gauges | counters

    server.restart()
    shop.available("MUG")
    found = figures(shop)
    assert {name: found[name] for name in gauges} == gauges


def test_promtool_accepts_the_metrics_and_they_need_a_key(server, shop):
    shop.receive({"MUG": 1})
    promtool("check", "metrics", text=scrape(shop))
    with server.client(None) as stranger:
        stranger.get("/metrics").expect(401)


def test_each_rule_fires_past_its_threshold():
    promtool("test", "rules", Path(__file__).with_name("prometheus-rules.test.yml"))


def test_the_dashboards_queries_parse(tmp_path):
    rules = [{"record": f"query_{number}", "expr": query.replace("$__rate_interval", "1m")}
             for number, query in enumerate(QUERIES)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


@pytest.mark.one_store
def test_the_rules_the_dashboard_and_the_manual_agree_with_what_is_served(
        new_receiver, deployment, tmp_path):
    # Sinks and consumers have their series whether or not they can connect.
    closed = new_receiver(listening=False)
    (config := tmp_path / "holdfast.toml").write_text(f"""
        sinks.out = {{kind = "redis", url = "redis://{closed.address}"}}
        consumers.in = {{kind = "redis", url = "redis://{closed.address}", role = "storefront"}}
    """)
    shop = deployment.start(config=config).shop
    shop.receive({"MUG": 1})
    wait_until(lambda: 'sink_parked{sink="out"}' in figures(shop), "the sink's series")
    series = set(figures(shop))

    queries = " ".join([RULES.read_text(), *QUERIES])
    used = set(re.findall(r"(?<!:)holdfast_(\w+)", queries))
    assert len(used) > 10 and used <= {name.split("{")[0] for name in series}
    assert set(re.findall(r"alerts_firing{.*?}", queries)) <= series

    names = re.findall(r"# TYPE holdfast_(\w+)", scrape(shop))
    kinds = re.findall(r'alerts_firing{kind="(\w+)"}', scrape(shop))
    documented = re.findall(r"`(\w+)[`{]", (ROOT / "docs/monitoring.md").read_text())
    assert kinds and set(names + kinds) <= set(documented)
