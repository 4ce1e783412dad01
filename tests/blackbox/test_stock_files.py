"""What `holdfast import` reads in a file, seen through dry runs on an empty server."""

import pytest

from support.commands import complaint_of
from support.stock_files import WAYS_OF_SAVING, run_import, summary_of, tally

pytestmark = pytest.mark.one_store

PLAIN = "sku,warehouse,on_hand\nMUG,east,1234567\n007,west,4\nTEA,east,2.5\n茶,east,0\n"
PLAIN_LEVELS = {("MUG", "east"): 1234567, ("007", "west"): 4, ("TEA", "east"): 2.5,
                ("茶", "east"): 0}
SHOPIFY = ("Handle,Title,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Option3 Name,"
           "Option3 Value,SKU,HS Code,COO,")


def shopify(columns, *rows):
    return SHOPIFY + columns + "".join(f"\nmug,Mug,Size,L,,,,,{sku},,,{rest}" for sku, rest in rows)


@pytest.fixture
def preview(module_server):
    return lambda content, *arguments, **expected: summary_of(
        module_server, content, "--dry-run", *arguments, **expected)


def levels(summary):
    return {(level["sku"], level["warehouse"]): level["after"] for level in summary["changes"]}


def bad_rows(summary):
    return [bad["row"] for bad in summary["bad_rows"]]


LAYOUTS = {
    "no warehouse": ("SKU,Qty\nMUG,3\nTEA,\nPOT\n", "plain", {("MUG", "main"): 3}, 2),
    "available": ("sku,on hand,available\nMUG,9,3\n", "plain", {("MUG", "main"): 3}, 0),
    "committed": ("商品编码,库存数量,锁定库存\nMUG,9,2\nTEA,1,2\n", "plain",
                  {("MUG", "main"): 7, ("TEA", "main"): 0}, 0),
    "a total": ("sku,qty\nMUG,3\nTEA,4\nTotal,7\n", "plain",
                {("MUG", "main"): 3, ("TEA", "main"): 4}, 1),
    "subtotals": ("sku,qty\nMUG,3\n小计,3\nTEA,4\n小计,4\n合计：,7\n", "plain",
                  {("MUG", "main"): 3, ("TEA", "main"): 4}, 3),
    "less available": ("sku,on_hand,allocated,damaged,available\nMUG,10,2,5,3\n", "plain",
                       {("MUG", "main"): 3}, 0),
    "two kinds held": ("sku,warehouse_code,quantity,reserved,占用库存\nMUG,east,10,4,1\n", "plain",
                       {("MUG", "east"): 5}, 0),
    "text after a quote": (
        'sku,name,qty,note\nA,"Best" mug,5,"x" \nB,"""b"" c",6\nC,plate 12",700\nD,,1,"a" "b',
        "plain", {("A", "main"): 5, ("B", "main"): 6, ("C", "main"): 700, ("D", "main"): 1}, 0),
    "typed figures": ("sku,qty\nMUG,００３\nTEA,.5\n", "plain",
                      {("MUG", "main"): 3, ("TEA", "main"): 0.5}, 0),
    "a column a location": (
        shopify("Shop,Depot 2", ("MUG", "3,not stocked"), ("TEA", "0,5")), "shopify_locations",
        {("MUG", "Shop"): 3, ("TEA", "Shop"): 0, ("TEA", "Depot 2"): 5}, 1),
    "a row a location": (
        shopify("Location,Incoming,Unavailable,Committed,Available,On hand",
                ("MUG", "Shop,50,1,2,7,10"), ("", "Depot" + ",not stocked" * 5)),
        "shopify_inventory", {("MUG", "Shop"): 7}, 1),
    "with bins": (
        shopify("Location,Bin name,Incoming (not editable),Unavailable (not editable),"
                "Committed (not editable),Available (not editable),On hand (current),On hand (new)",
                ("MUG", "Shop,A1,0,1,2,7,10,"), ("TEA", "Shop,,0,1,2,7,10,14"),
                ("POT", "Shop," + ",Not stocked" * 5 + ","),
                ("NEW", "Shop," + ",Not stocked" * 5 + ",6"), ("LOW", "Shop,,0,0,0,-2,-2,4")),
        "shopify_inventory",
        {("MUG", "Shop"): 7, ("TEA", "Shop"): 11, ("NEW", "Shop"): 6, ("LOW", "Shop"): 4}, 1),
    "products": (
        "Handle,Body (HTML),Variant SKU,Variant Inventory Tracker,Variant Inventory Qty\n"
        'mug,"<p>Big,\n""blue""</p>",\'025970,shopify,3\nmug,,,,\ncard,,,,0\n',
        "shopify_products", {("025970", "main"): 3}, 2),
    "sources": (
        "source_code,sku,status,quantity\neu,TEA,1,5.5000\nus,TEA,0,10.0000\n", "magento",
        {("TEA", "eu"): 5.5, ("TEA", "us"): 0}, 0),
    "sources with no status": (
        "source_code,sku,quantity\neu,TEA,3.0000\n", "magento", {("TEA", "eu"): 3}, 0),
    "variations": (
        '\ufeffID,Type,SKU,"GTIN, UPC, EAN, or ISBN",Name,In stock?,Stock,Low stock amount\n'
        "1,variable,'-TEE,,Tee,1,8,2\n2,variation,TEE-S,,Small,1,parent,\n3,simple,,,Song,1,,\n",
        "woocommerce", {("-TEE", "main"): 8}, 2),
}


@pytest.mark.parametrize("case", LAYOUTS)
def test_each_layout_gives_what_may_be_sold_and_no_blank_is_zero(preview, case):
    content, layout, expected, skipped = LAYOUTS[case]

    summary = preview(content)

    assert (summary["layout"], levels(summary)) == (layout, expected)
    assert tally(summary) == (len(expected), 0, skipped, 0)


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_however_a_file_is_saved_it_is_the_same_import(preview, way):
    summary = preview(WAYS_OF_SAVING[way](PLAIN))

    assert (levels(summary), summary["id"]) == (PLAIN_LEVELS, preview(PLAIN)["id"])


def test_any_other_file_is_read_with_a_map(preview):
    content = "Artikel;Lager;Bestand;Verkauft;qty\nMUG;Köln;5;1;99\nTEA;;2;;99\n"
    mapped = ["--map", "sku=artikel,quantity=Bestand", "--map", "warehouse=Lager"]

    assert "--map" in preview(content, exit_code=1)["detail"]
    assert bad_rows(preview(content, *mapped, exit_code=1)) == [3]
    assert levels(preview(content, *mapped, "--map", "committed=Verkauft", "--warehouse", "Bonn")
                  ) == {("MUG", "Köln"): 4, ("TEA", "Bonn"): 2}
    assert "Depot" in preview(PLAIN, "--map", "warehouse=Depot", exit_code=1)["detail"]


@pytest.mark.parametrize("encoding", ["GB18030", "UTF-16"])
def test_another_encoding_is_refused_until_it_is_named(preview, encoding):
    # Long enough that characters straddle the pieces in which it is read.
    content = ("sku,qty,note\n" + f"茶,1,{'茶' * 999}\n" * 300).encode(encoding)

    detail = preview(content, exit_code=1)["detail"]

    assert ("row 2" if encoding == "GB18030" else "row 1") in detail and "--encoding" in detail
    assert tally(preview(content, "--encoding", encoding)) == (1, 0, 299, 0)


@pytest.mark.parametrize("row, cause", [
    (",1", "blank"), ("TEA,-1", "negative"), ("TEA,'-1", "negative"), ('TEA,"1,234"', "thousands"),
    ("TEA,1,234", "more cells"), ("1.23E+12,1", "rounded"), ("TEA,many", "plain number"),
    ("TEA,0.00001", "decimals"), ("TEA,1000000001", "over"), ("茶" * 99 + ",1", "128"),
    ("\x1b[2J,1", "\\u001b"), ("Total,9", "not the sum")], ids=range(12))
def test_a_bad_row_is_named_with_the_cause_and_can_be_skipped(module_server, preview, row, cause):
    content = f"Title\r\nsku,qty\r\nMUG,1\r\n\r\n{row}\r\nPOT,2\r\n"

    complaint = complaint_of(run_import(module_server, content), 1)
    summary = preview(content, "--skip-bad-rows")

    assert "row 5" in complaint and cause in complaint and "--skip-bad-rows" in complaint
    assert (tally(summary), bad_rows(summary)) == ((2, 0, 0, 1), [5])
    assert module_server.shop.list("/v1/stock") == []


@pytest.mark.parametrize("content", [
    "sku,qty,note\nMUG,1,234,\n", "sku\tqty\nMUG\t1.234\n",
    shopify("Shop,Price", ("MUG", "3,19.99"))], ids=range(3))
def test_a_figure_that_may_mean_something_else_is_refused(preview, content):
    assert bad_rows(preview(content, exit_code=1)) == [2]


def test_repeated_rows_count_once_if_they_agree_and_not_at_all_if_they_differ(preview):
    summary = preview("sku,qty\nMUG,2\nTEA,1\nMUG,2\nTEA,3\nTEA,1\nmug,5\n", "--skip-bad-rows")

    assert levels(summary) == {("MUG", "main"): 2, ("mug", "main"): 5}
    assert (tally(summary), bad_rows(summary)) == ((2, 0, 1, 3), [3, 5, 6])
    assert "row 5" in summary["bad_rows"][0]["detail"]


def test_every_bad_row_is_counted_and_the_first_thousand_are_named(preview):
    problem = preview("sku,qty\n" + "MUG,-1\n" * 1_500, exit_code=1)

    assert (problem["refused"], bad_rows(problem)) == (1_500, list(range(2, 1_002)))


UNREADABLE = {
    "header": b"",
    "workbook": b"PK\x03\x04\x14\x00",
    "row 1 has the column qty twice": b"sku,qty,QTY\n",
    "row 3 opens a quote": b'sku,qty\nMUG,1\n"TEA,1\nPOT,2\n',
    "over 4 MiB": b"sku,qty\n" + b"x" * (5 << 20),
    "16,384 cells": b"sku,qty\n" + b"," * 30_000,
    "row 3 is not UTF-8": b"sku,qty\nMUG,1\nTEA\xe8\x8c",
    "row 2 is not UTF-8": b"sku,qty\n\xf4\x90\x80\x80,1\n",
    "row 1002 names one warehouse more": "sku,qty,location\n" + "".join(
        f"MUG,1,{number}\n" for number in range(1_001)),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_cannot_be_read_is_refused_even_when_bad_rows_are_skipped(module_server, cause):
    complaint = complaint_of(run_import(module_server, UNREADABLE[cause], "--skip-bad-rows"), 1)

    assert "stock.csv" in complaint and cause in complaint


@pytest.mark.parametrize("option, value", [
    ("encoding", "Klingon"), ("encoding", "UTF-8//IGNORE"), ("map", "colour=Red"), ("map", "sku"),
    ("basis", "guess"), ("run", "x" * 65)], ids=range(6))
def test_a_bad_option_is_bad_usage(module_server, option, value):
    assert option in complaint_of(run_import(module_server, PLAIN, f"--{option}", value), 2)


@pytest.mark.parametrize("path", ["missing.csv", "."])
def test_what_is_no_file_is_bad_usage(module_server, path):
    assert "cannot be read" in complaint_of(module_server.command("import", path), 2)
