"""`holdfast check`, its repair and the scheduled check, on a store that was made wrong."""

import pty
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support.client import encode
from support.clock import wait_until
from support.commands import json_lines_of, output_of
from support.harness import Harness
from support.server import holdfast_binary
from support.shop import action, adjustment, batch, count, goods_back, lines, order, setting

ORDERS_IN_A_BATCH = 5_000


def plant(server, fault, id, units=0):
    server.stop()
    with Harness(server.data / "store") as harness:
        harness.set_clock(datetime.now(timezone.utc))
        harness.plant(fault, id, units)
    server.start()


@pytest.fixture
def shop(server):
    """Has 8 of MUG on hand, with 1 reserved."""
    server.shop.given(
        adjustment("delivery", {"MUG": 10, "CUP": 5}), setting("sales", "spring", skus=["MUG"]),
        order("sold", lines({"MUG": 3}, sale="spring"), confirm=True),
        action("sold", "ship", id="s"), goods_back("came-back", {"MUG": 1}, order="sold"),
        order("held", {"MUG": 1}), goods_back("waits", {"KETTLE": 1}))
    return server.shop


@pytest.mark.parametrize("fault, id, kind, mended", [
    ("on_hand", "MUG", "level", (8, 1, 0)), ("reserved", "MUG", "level", (8, 1, 0)),
    ("ghost_return", "came-back", "level", (10, 1, 0)),
    ("sale_counter", "spring", "sale_counter", (8, 1, 0)),
    ("lost_compensation", "waits", "return", (8, 1, 0))])
def test_a_fault_is_named_and_mended_only_when_asked(server, shop, fault, id, kind, mended):
    plant(server, fault, id, 2)
    text = output_of(server.command("check"), 1)
    assert id in text and "CUP" not in text
    before = shop.snapshot()

    unasked = server.command("check", "--repair")
    assert unasked.returncode == 1 and "--yes" in unasked.stderr
    assert shop.snapshot() == before and shop.list("/v1/audit", action="repair") == []

    found, entry, after = json_lines_of(server.command("check", "--repair", "--yes", "--json"))
    (finding,) = found["findings"]
    assert finding["kind"] == kind and finding["repair"] in unasked.stdout
    assert after["ok"] and shop.counters("MUG") == mended
    assert shop.list("/v1/audit", action="repair") == [entry]
    assert (entry["actor"], entry["address"]) == ("admin", "127.0.0.1")
    assert shop.list("/v1/movements")[:len(before["movements"])] == before["movements"]
    assert [alert["state"] for alert in shop.list("/v1/alerts")] == ["resolved"]


def test_with_no_fault_there_is_no_repair(server, shop):
    assert "no drift" in output_of(server.command("check", "--repair", "--yes"))
    assert shop.list("/v1/audit", action="repair") == []


def test_at_a_terminal_only_a_yes_applies_the_plan(server, shop):
    plant(server, "on_hand", "MUG", 2)
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        for typed, exit_code, on_hand in [(b"n\n", 1, 10), (b"\n", 1, 10), (b"y\n", 0, 8)]:
            keys.write(typed)
            result = server.command("check", "--repair", stdin=stdin)

            assert "[y/N]" in result.stderr
            assert (result.returncode, shop.counters("MUG")[0]) == (exit_code, on_hand)


def test_a_plan_outlives_sales_but_applies_once(server, shop):
    plant(server, "on_hand", "MUG", 2)
    repair = "/v1/check/repair", {"plan": shop.show("check")["plan"], "reason": "drift"}
    shop.given(action("held", "confirm"), action("held", "ship", id="s"))

    assert sorted(reply.status for reply in shop.race([repair] * 3)) == [201, 409, 409]
    assert shop.counters("MUG") == (7, 0, 0)


def test_a_count_makes_a_plan_stale_and_is_not_corrected_again(server, shop):
    plant(server, "on_hand", "MUG", 2)
    plan = shop.show("check")["plan"]
    shop.given(count("c", {"MUG": 8}))

    shop.post("/v1/check/repair", {"plan": plan, "reason": "drift"}).refused("stale_plan")
    output_of(server.command("check", "--repair", "--yes"))
    assert shop.counters("MUG") == (8, 1, 0)


def test_an_adjustment_that_moved_too_little_is_made_up(server, shop):
    shop.given(adjustment("more", {"MUG": 1}))
    plant(server, "ghost_adjustment", "more", 2)

    assert "MUG" in output_of(server.command("check"), 1)
    output_of(server.command("check", "--repair", "--yes"))
    assert shop.counters("MUG") == (11, 1, 0)
    assert len(shop.list("/v1/movements", kind="repair")) == 1


def scheduled_checks(shop):
    metrics = shop.get("/metrics").content.decode()
    return float(re.search(r"^holdfast_checks_total (\S+)", metrics, re.MULTILINE)[1])


def test_the_scheduled_check_raises_one_alert_for_a_ghost_return(server, shop):
    server.options["check_every"] = 1
    plant(server, "ghost_return", "came-back", 2)
    wait_until(lambda: scheduled_checks(shop) >= 3, "three checks")

    (alert,) = shop.list("/v1/alerts")
    assert (alert["kind"], alert["subject"], alert["state"]) == (
        "discrepancy", "came-back", "firing")
    assert shop.subjects("alert.raised") == [alert["id"]]
    assert [entry["alert"] for entry in server.logged("alert firing")] == [alert["id"]]
    assert "came-back,MUG,3,1," in output_of(server.command("report", "returns"))

    output_of(server.command("check", "--repair", "--yes"))
    assert shop.list("/v1/alerts", state="firing") == []
    assert "came-back,MUG,3,3," in output_of(server.command("report", "returns"))


def test_a_store_with_a_fault_can_be_backed_up_and_restoring_it_says_so(server, shop):
    plant(server, "on_hand", "MUG", 2)
    output_of(server.command("backup", "copy"))

    assert "drift" in output_of(server.command("restore", "copy", "--data", "restored"), 1)
    assert (server.folder / "restored" / "store").is_dir()
    output_of(server.command("check", "--repair", "--yes"))


def sell_and_ship(shop, orders):
    """Renders one batch and renames its orders, since Python's JSON would take most of the time."""
    path, body = batch(
        write for number in range(ORDERS_IN_A_BATCH) for write in (
            order(f"ROUND-{number}", {f"S{number % 100}": 1}, confirm=True),
            action(f"ROUND-{number}", "ship", id="s")))
    template = encode(body)
    for round in range(orders // ORDERS_IN_A_BATCH):
        assert shop.post(path, template.replace(b"ROUND", b"%d" % round)).status == 200


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def test_one_fault_among_a_million_orders_is_found_while_sales_go_on(server):
    shop = server.shop
    shop.receive({f"S{number}": 10**6 for number in range(100)})
    sell_and_ship(shop, 1_000_000)
    plant(server, "on_hand", "S42", -1)

    sold = 0
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(server.command, "check", "--json", seconds=600)
        while not checking.done():
            shop.given(order(f"during-{sold}", {"S42": 1}))
            sold += 1
    (report,) = json_lines_of(checking.result(), 1)

    (finding,) = report["findings"]
    assert finding["kind"] == "level" and "S42" in finding["subject"]
    assert shop.counters("S0") == (990_000, 0, 0)
    sold_before_the_check = report["orders"] - 1_000_000
    assert 0 <= sold_before_the_check < sold - 10
    # A sanitizer's own memory is several times the server's.
    if not holdfast_binary().parent.name.endswith("sanitize"):
        assert peak_bytes(server.process) < 2**30
    server.stop()
