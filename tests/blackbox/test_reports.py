"""`holdfast report`: the finance file, and opening and closing stock."""

import csv
import time

import pytest

from support.clock import from_now, sleep_past
from support.commands import json_lines_of, output_of
from support.shop import (action, adjustment, count, freeze, goods_back, lines, order, setting,
                          transfer)

RETURNS_HEADER = "return_id,sku_id,expected_qty,actual_qty,time_diff"
STOCK_HEADER = "sku,warehouse,opening,in,out,closing"

FORMULAS = ["=1+1", "+44", "-5", "@SUM(A1)", '=T("a,b")', "'=1"]
OTHER_NAMES = ["a,b", 'say "hi"', '"', "a;b", "'tis", "茶 杯", "007", "sku"]


def report(server, kind, *arguments):
    header, *rows = output_of(server.command("report", kind, *arguments)).splitlines()
    assert header == {"returns": RETURNS_HEADER, "stock": STOCK_HEADER}[kind]
    return rows


def time_between_writes():
    time.sleep(0.005)
    instant = from_now()
    sleep_past(instant)
    return instant


def test_an_empty_report_is_its_header(server):
    assert report(server, "returns") == report(server, "stock") == []
    assert output_of(server.command("report", "returns", "--json")) == ""


def test_the_finance_file_has_a_row_for_each_sku_of_each_return(server, shop):
    shop.receive({"MUG": 9, "CUP": 9, "TEA": 9})
    shop.given(setting("items", "TEA", decimals=3),
               setting("items", "SET", components=lines({"MUG": 2, "CUP": 1})))
    shop.given(order("o", {"SET": 2}, confirm=True), action("o", "ship", id="s"),
               goods_back("kit", {"SET": 1}, order="o"),
               goods_back("mixed", lines({"MUG": 2, "TEA": 0.125})
                          + lines({"MUG": 1}, condition="damaged")),
               goods_back("waits", {"KETTLE": 1}))

    assert report(server, "returns") == [
        "kit,SET,1,1,0", "mixed,MUG,3,3,0", "mixed,TEA,0.125,0.125,0", "waits,KETTLE,1,0,"]
    assert json_lines_of(server.command("report", "returns", "--json"))[-1] == {
        "return_id": "waits", "sku_id": "KETTLE", "expected_qty": 1, "actual_qty": 0,
        "time_diff": None, "state": "pending"}


def test_time_diff_is_the_whole_seconds_that_a_return_waited(server, shop):
    shop.receive({"MUG": 1})
    start = time.monotonic()
    shop.given(freeze("f"), goods_back("r", {"MUG": 2}))
    time.sleep(1.1)
    shop.post("/v1/freezes/f/end").expect(200)

    (row,) = csv.reader(report(server, "returns"))
    assert row[:4] == ["r", "MUG", "2", "2"] and 1 <= int(row[4]) <= time.monotonic() - start


def test_stock_opens_and_closes_with_the_period(server, shop):
    shop.receive({"MUG": 40, "IDLE": 3})
    shop.given(setting("warehouses", "west"))
    since = time_between_writes()
    shop.given(order("o", {"MUG": 7}, confirm=True), action("o", "ship", id="s"),
               order("held", {"MUG": 1}), goods_back("r", {"MUG": 2}, order="o"),
               transfer("t", {"MUG": 5}, "main", "west"),
               count("c", lines({"MUG": 6}, warehouse="west")))
    until = time_between_writes()
    shop.given(adjustment("a", {"MUG": -10}, "main", "lost"))

    assert report(server, "stock", "--since", since, "--until", until) == [
        "IDLE,main,3,0,0,3", "MUG,main,40,2,12,30", "MUG,west,0,6,0,6"]
    assert report(server, "stock") == ["IDLE,main,0,3,0,3", "MUG,main,0,42,22,20",
                                       "MUG,west,0,6,0,6"]
    assert "MUG,main,20,0,0,20" in report(server, "stock", "--since", "2999-01-01")


def test_a_period_includes_its_start_and_leaves_out_its_end(server, shop):
    shop.receive({"MUG": 1})
    times = {}
    for id in "abc":
        time_between_writes()
        times[id] = shop.given(goods_back(id, {"MUG": 1}))["created_at"]
    period = "--since", times["b"], "--until", times["c"]

    assert report(server, "returns", *period) == ["b,MUG,1,1,0"]
    assert report(server, "stock", *period) == ["MUG,main,2,1,0,3"]
    assert len(report(server, "returns", "--since", times["a"][:10])) == 3
    assert report(server, "returns", "--until", times["a"][:10]) == []
    an_hour_early = times["a"].replace("Z", "+01:00")
    assert report(server, "returns", "--until", an_hour_early) == []


@pytest.mark.parametrize("kind", ["returns", "stock"])
def test_any_name_stays_text_and_reads_back(server, shop, kind):
    names = FORMULAS + OTHER_NAMES
    shop.receive(dict.fromkeys(names, 1))
    shop.given(*(goods_back(name, {name: 1}) for name in names))
    (server.folder / "report.csv").write_text(output_of(server.command("report", kind)))

    cells = {row[0] for row in csv.reader(report(server, kind), strict=True)}
    assert cells == {"'" + name for name in FORMULAS} | set(OTHER_NAMES)
    assert output_of(server.command("reconcile", "report.csv")) == (
        f"{len(names)} agree, 0 differ.\n")


def test_reports_longer_than_a_page_have_every_row_once(server, shop):
    skus = [f"S{number:04}" for number in range(1_201)]
    warehouses = ["east", "north", "west"]
    for warehouse in warehouses:
        shop.given(setting("warehouses", warehouse))
        shop.receive(dict.fromkeys(skus, 5), warehouse)
    returned = {f"r{number}": skus[number:number + 3] for number in range(1_100)}
    shop.given_many(goods_back(id, lines(dict.fromkeys(its_skus, 1), warehouse="east"))
                    for id, its_skus in returned.items())

    assert report(server, "returns") == [
        f"{id},{sku},1,1,0" for id, its_skus in returned.items() for sku in its_skus]
    assert [tuple(row[:2]) for row in csv.reader(report(server, "stock"))] == [
        (sku, warehouse) for sku in skus for warehouse in warehouses]
    for kind, rows in [("returns", 3_300), ("stock", 3_603)]:
        (server.folder / "report.csv").write_text(output_of(server.command("report", kind)))
        assert output_of(server.command("reconcile", "report.csv")) == f"{rows} agree, 0 differ.\n"
