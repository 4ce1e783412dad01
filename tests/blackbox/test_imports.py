"""What an import does to stock: beside orders, after an interruption, and a second time."""

import os
import pty
import subprocess
from contextlib import ExitStack
from select import select

import pytest

from support.clock import PATIENCE_SECONDS, from_now, wait_until
from support.commands import complaint_of, output_of
from support.raw_http import RawConnection
from support.server import holdfast_binary, isolated_environment
from support.shop import action, count, lines, order, setting
from support.stock_files import run_import, saved, summary_of, tally

SHOPIFY = "Handle,SKU,Location,Committed,Available,On hand\nmug,MUG,main,3,7,10\n"


def many(rows):
    return "sku,qty\n" + "".join(f"S{number:06},10\n" for number in range(rows))


def sell(shop, id, goods):
    shop.given(order(id, goods, confirm=True), action(id, "ship", id="parcel"))


def start_import(server, file, **streams):
    environment = isolated_environment(server.folder, HOLDFAST_URL=server.url,
                                       HOLDFAST_KEY=server.key)
    return subprocess.Popen([holdfast_binary(), "import", file], env=environment, **streams)


def test_a_dry_run_shows_what_the_import_then_does(server):
    shop = server.shop
    shop.receive({"MUG": 5, "POT": 2})
    shop.given(setting("items", "FEE", tracked=False),
               setting("items", "SET", components=lines({"MUG": 2})))
    content = ("sku,qty,warehouse\nMUG,8,main\nPOT,2,main\nTEA,0.25,east\nTEA,1.5,main\n"
               "FEE,1,main\nSET,1,main\nCUP,,main\n,1,main\n")
    before = shop.snapshot()

    shown = output_of(run_import(server, content, "--dry-run", "--skip-bad-rows")).splitlines()
    assert shop.snapshot() == before
    done = output_of(run_import(server, content, "--skip-bad-rows")).splitlines()

    assert shown[:3] == ["MUG in main: 5 -> 8", "TEA in east: new -> 0.25",
                         "TEA in main: new -> 1.5"]
    assert shown[3:-1] == done[:-1] and done[0].startswith("row 9: ")
    assert done[2:] == ['New warehouses: ["east"]', "Skipped, as blank or not stocked: 1",
                        "Skipped, as not tracked: 1",
                        "Skipped, as a kit has no stock of its own: 1",
                        "SKUs whose decimals were raised to fit a fraction: 1",
                        "3 changed, 1 unchanged, 3 skipped, 1 refused."]
    assert (shop.available("MUG"), shop.available("TEA")) == (8, 1.75)
    assert shop.show("items", "TEA")["decimals"] == 2


@pytest.mark.one_store
def test_with_several_warehouses_one_must_be_named(server):
    server.shop.given(setting("warehouses", "east"))
    summary_of(server, "sku,qty\nMUG,1\n")
    server.shop.given(setting("warehouses", "west"))

    assert "--warehouse" in complaint_of(run_import(server, "sku,qty\nMUG,2\n"), 1)
    summary_of(server, "sku,qty\nMUG,2\n", "--warehouse", "west")
    assert [server.shop.counters("MUG", name)[0] for name in ("east", "west")] == [1, 2]


@pytest.mark.one_store
def test_a_slip_in_a_warehouses_name_makes_no_second_one(server):
    content = "sku,qty,warehouse\nMUG,1,east\nMUG,2,EAST\n"

    assert '"EAST" would be new beside "east"' in complaint_of(run_import(server, content), 1)
    server.shop.given(setting("warehouses", "east"))
    assert "East." in complaint_of(run_import(server, "sku,qty,location\nMUG,1,East.\n"), 1)
    server.shop.given(setting("warehouses", "EAST"))
    assert summary_of(server, content)["changed"] == 2


@pytest.mark.one_store
@pytest.mark.parametrize("content, arguments, paid_here, on_hand, available", [
    (SHOPIFY, [], 1, 8, 7), (SHOPIFY, [], 3, 10, 7), (SHOPIFY, [], 5, 10, 5),
    (SHOPIFY, ["--basis", "on_hand"], 3, 7, 4),
    (SHOPIFY, ["--basis", "net_of_committed"], 5, 12, 7),
    ("SKU,In stock?,Stock\nMUG,1,7\n", [], 3, 10, 7), ("sku,qty\nMUG,7\n", [], 3, 7, 4)],
    ids=range(7))
def test_committed_units_stay_off_sale_and_are_taken_off_once(
        server, content, arguments, paid_here, on_hand, available):
    server.shop.receive({"MUG": 20})
    server.shop.given(order("paid", {"MUG": paid_here}, confirm=True))

    summary_of(server, content, *arguments)

    assert server.shop.counters("MUG") == (on_hand, 0, paid_here)
    server.shop.given(action("paid", "ship", id="parcel"))
    assert server.shop.available("MUG") == available


def test_the_same_file_takes_effect_again_unless_its_run_is_named(server):
    for id, arguments, changed in [("a", [], 1), ("b", [], 1), ("c", ["--run", "monday"], 1),
                                   ("d", ["--run", "monday"], 0), ("e", ["--run", "1"], 1)]:
        assert summary_of(server, "sku,qty\nMUG,10\n", *arguments)["changed"] == changed
        assert server.shop.available("MUG") == (10 if changed else 9)
        sell(server.shop, id, {"MUG": 1})


@pytest.mark.one_store
def test_an_import_whose_answer_was_lost_is_a_repeat_until_it_is_ended(shop):
    content = b"sku,qty\nMUG,10\n"
    first = shop.post("/v1/imports", content).expect(201)
    sell(shop, "a", {"MUG": 1})

    again = shop.post("/v1/imports", content).expect(200)
    assert (again["id"], again["already_applied"], shop.available("MUG")) == (first["id"], 1, 9)
    shop.post(f"/v1/imports/{first['id']}/end").expect(200)
    assert shop.post("/v1/imports", content).expect(201)["id"] != first["id"]
    assert shop.available("MUG") == 10
    shop.post("/v1/imports/unknown/end").refused("not_found", 404)


@pytest.mark.one_store
@pytest.mark.parametrize("hours_ago, expected, left", [
    (11, (1, 0, 1, 0), [9, 10 + 5 - 2, 4]), (13, (3, 999, 0, 0), [10, 10, 10])])
def test_a_run_goes_on_as_of_its_start_for_twelve_hours(server, hours_ago, expected, left):
    shop, content = server.shop, many(1_002)
    run = summary_of(server, content, "--dry-run")["id"]
    first_chunk = {f"S{number:06}": 10 for number in range(1_000)}
    shop.given(count(f"import-{run}-1", first_chunk, as_of=from_now(hours=-hours_ago)),
               count("stock-take", {"S001001": 4}))
    shop.receive({"S001000": 5})
    sell(shop, "a", {"S000000": 1, "S001000": 2})

    assert tally(summary_of(server, content)) == expected
    assert [shop.available(sku) for sku in ("S000000", "S001000", "S001001")] == left


@pytest.mark.one_node
@pytest.mark.parametrize("cause", [
    "no client", *(pytest.param(end, marks=pytest.mark.one_store) for end in ("kill", "stop"))])
def test_after_an_interruption_the_same_command_finishes_with_no_double_effect(server, cause):
    shop, rows = server.shop, 5_000 if "store" in server.options else 30_000
    # With nowhere to print its summary, the run stays open however late the kill comes.
    with open("/dev/full", "w") as full, start_import(
            server, saved(server, many(rows)), stdout=full, stderr=full) as client:
        wait_until(lambda: shop.get("/v1/stock/S000000").status == 200, "the first chunk")
        if cause != "no client":
            server.kill() if cause == "kill" else server.stop()
            server.start()
        client.kill()
    sell(shop, "a", {"S000000": 3})

    summary = summary_of(server, many(rows))

    assert summary["already_applied"] >= 1_000
    assert summary["already_applied"] + summary["changed"] == rows
    for sku, available in [("S000000", 7), (f"S{rows - 1:06}", 10)]:
        assert shop.available(sku) == available
        assert len(shop.list("/v1/movements", sku=sku, kind="count")) == 1


@pytest.mark.one_store
def test_orders_go_on_beside_two_uploads_and_one_cut_short_applies_nothing(server):
    shop, content = server.shop, many(30_000).encode()
    shop.receive({"MUG": 1})
    with ExitStack() as stack:
        for label in "ab":
            upload = stack.enter_context(RawConnection(server))
            upload.send(upload.post((f"/v1/imports?label={label}", content))[:-1])
        wait_until(lambda: {running["label"] for running in shop.show("imports")["items"]
                            if running["bytes_read"]} == {"a", "b"}, "both to be read")

        shop.given(order("a", {"MUG": 1}))
        assert "Two imports" in complaint_of(run_import(server, many(500_000)), 1)

    wait_until(lambda: not shop.show("imports")["items"], "both to end")
    assert [stock["sku"] for stock in shop.list("/v1/stock")] == ["MUG"]


@pytest.mark.one_store
def test_a_file_needs_the_key_and_may_pass_the_limit_of_other_bodies_up_to_its_own(server):
    content = b"sku,qty,note\n" + (b"MUG,1," + b"x" * 100_000 + b"\n") * 200
    for length, key, status in [(1 << 30, "wrong", 401), ((1 << 30) + 1, None, 413)]:
        with RawConnection(server) as connection:
            head = connection.head("POST", "/v1/imports", f"Content-Length: {length}", key=key)
            connection.exchange(head).expect(status)

    server.shop.post("/v1/imports", b"\xff" + content).invalid("body")
    assert tally(server.shop.post("/v1/imports", content).expect(201)) == (1, 0, 199, 0)


@pytest.mark.one_store
def test_a_pipe_is_read_and_a_terminal_shows_progress(server):
    screen, terminal = pty.openpty()
    with start_import(server, "/dev/stdin", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                      stderr=terminal) as client, open(screen, "rb", 0) as shown:
        os.close(terminal)
        client.stdin.write(b"sku,qty\nMUG,1\n")
        client.stdin.flush()
        assert select([shown], [], [], PATIENCE_SECONDS)[0] and b"bytes read" in shown.read(100)
        assert b"1 changed" in client.communicate()[0]
