"""`holdfast reconcile`: the differences it names, and the files it reads and refuses."""

import pytest

from support.clock import from_now, sleep_past
from support.commands import complaint_of, json_lines_of, output_of
from support.shop import goods_back, lines, setting
from support.stock_files import WAYS_OF_SAVING

RETURNS = "return_id,sku_id,expected_qty\nR1,MUG,2\nR1,TEA,0.5\nR2,MUG,1\n"
LEVELS = "sku,warehouse,on_hand\nMUG,east,1234567\nMUG,west,4\nTEA,east,2.5\n茶,east,1\n"


@pytest.fixture(scope="module")
def stocked(module_server):
    """A server that agrees with RETURNS and LEVELS, and a time before its returns."""
    shop = module_server.shop
    shop.given(setting("warehouses", "east"), setting("warehouses", "west"),
               setting("items", "TEA", decimals=3))
    shop.receive({"MUG": 1_234_564, "TEA": 2, "茶": 1, "GONE": 1}, "east")
    shop.receive({"GONE": -1}, "east")
    shop.receive({"MUG": 4}, "west")
    before_returns = from_now(milliseconds=2)
    sleep_past(before_returns)
    shop.given(goods_back("R1", lines({"MUG": 2, "TEA": 0.5}, warehouse="east")),
               goods_back("R2", lines({"MUG": 1}, warehouse="east")))
    return module_server, before_returns


def run(server, content, *arguments):
    file = server.folder / "list.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return server.command("reconcile", file, *arguments)


@pytest.fixture
def reconcile(stocked):
    return lambda *arguments: run(stocked[0], *arguments)


def units(received, restocked):
    return {"received": received, "restocked": restocked}


def test_each_difference_in_returns_is_named(reconcile):
    listed = "rma,sku,qty\nR1,MUG,3\nR1,TEA,0.5\nR9,MUG,1\n"

    assert json_lines_of(reconcile(listed, "--json"), 1) == [
        {"return": "R1", "sku": "MUG", "file": units(3, 3), "holdfast": units(2, 2),
         "state": "restocked"},
        {"return": "R2", "sku": "MUG", "file": None, "holdfast": units(1, 1), "state": "restocked"},
        {"return": "R9", "sku": "MUG", "file": units(1, 1), "holdfast": None, "state": None}]
    *differences, total = output_of(reconcile(listed), 1).splitlines()
    assert [line.split(":")[0] for line in differences] == [
        "return R1, SKU MUG", "return R2, SKU MUG", "return R9, SKU MUG"]
    assert total == "1 agree, 3 differ."


def test_a_return_that_waits_differs_unless_the_file_says_so(server):
    server.shop.given(goods_back("R1", {"KETTLE": 1}))

    assert "pending" in output_of(run(server, "return,sku,qty\nR1,KETTLE,1\n"), 1)
    output_of(run(server, "return,sku,qty,actual_qty\nR1,KETTLE,1,0\n"))
    output_of(run(server, "return,sku,qty,actual_qty\nR1,KETTLE,1,1\n"), 1)


def test_rows_for_one_sku_of_one_return_are_summed(reconcile):
    assert output_of(reconcile(RETURNS.replace("MUG,2", "MUG,1") + "R1,MUG,1\n", "--json")) == ""


def test_each_difference_in_levels_is_named(reconcile):
    listed = "sku,location,stock\nMUG,east,1234567\nTEA,east,2.25\nNEW,east,1\nNONE,east,0\n"

    assert [(found["sku"], found["warehouse"], found["file"], found["holdfast"])
            for found in json_lines_of(reconcile(listed, "--json"), 1)] == [
        ("TEA", "east", {"on_hand": 2.25}, {"on_hand": 2.5}), ("茶", "east", None, {"on_hand": 1}),
        ("NEW", "east", {"on_hand": 1}, None)]


def test_with_no_warehouse_column_all_warehouses_count_together(reconcile):
    listed = "sku,qty\nMUG,1234571\nTEA,2.5\n茶,1\n"

    assert output_of(reconcile(listed)) == "3 agree, 0 differ.\n"
    assert "SKU MUG:" in output_of(reconcile(listed.replace("1234571", "1234567")), 1)


def test_a_period_chooses_the_returns_or_the_time_of_the_levels(stocked, reconcile):
    _, before_returns = stocked
    earlier_levels = LEVELS.replace("1234567", "1234564").replace("2.5", "2")

    output_of(reconcile(RETURNS, "--since", before_returns))
    assert "0 agree, 3 differ" in output_of(reconcile(RETURNS, "--until", before_returns), 1)
    output_of(reconcile(earlier_levels, "--until", before_returns))
    assert "2 agree, 2 differ" in output_of(reconcile(earlier_levels), 1)
    assert "--until" in complaint_of(reconcile(LEVELS, "--since", before_returns), 2)


@pytest.mark.one_store
@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_however_a_file_is_saved_it_means_the_same(reconcile, way):
    save = WAYS_OF_SAVING[way]

    assert output_of(reconcile(save(RETURNS))) == "3 agree, 0 differ.\n"
    assert output_of(reconcile(save(LEVELS))) == "4 agree, 0 differ.\n"


@pytest.mark.one_store
@pytest.mark.parametrize("row, cause", [
    ("TEA,", "blank"), ("TEA", "blank"), ('TEA,"1,234"', "1,234"), ("TEA,1,234", "more cells"),
    ("1.23E+12,1", "1.23E+12"), ("MUG,2", "MUG"), ("TEA,many", "many"), (",1", "sku"),
    ("TEA,0.00001", "decimals"), ('"TEA,1', "quote")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_row_that_cannot_be_read_is_named_with_the_cause(reconcile, row, cause, newline):
    complaint = complaint_of(reconcile(newline.join(["Title", "sku,qty", "MUG,1", "", row, ""])), 2)

    assert "row 5" in complaint and cause in complaint


@pytest.mark.one_store
def test_a_point_before_three_digits_is_refused_only_among_semicolons(reconcile):
    assert "row 2" in complaint_of(reconcile("sku;qty\nTEA;2.500\n"), 2)
    output_of(reconcile(LEVELS.replace("2.5", "2.500")))


def test_one_level_twice_with_the_same_figure_counts_once(reconcile):
    assert output_of(reconcile(LEVELS + "MUG,west,4\n")) == "4 agree, 0 differ.\n"


@pytest.mark.one_store
@pytest.mark.parametrize("content, cause", [
    (b"", "header"), (b"MUG,1\n", "header"), (b"Title\n" * 21 + b"sku,qty\n", "header"),
    (b"sku,qty,QTY\n", "twice"), (LEVELS.encode("gbk"), "UTF-8"),
    (LEVELS.encode("utf-16"), "UTF-8")], ids=range(6))
def test_a_file_that_cannot_be_read_is_named_with_the_cause(reconcile, content, cause):
    complaint = complaint_of(reconcile(content), 2)

    assert "list.csv" in complaint and cause in complaint


@pytest.mark.one_store
def test_a_file_in_another_encoding_is_read_once_that_is_named(reconcile):
    assert output_of(reconcile(LEVELS.encode("gbk"), "--encoding", "GBK")) == "4 agree, 0 differ.\n"
    assert "--encoding" in complaint_of(reconcile(LEVELS, "--encoding", "Klingon"), 2)
