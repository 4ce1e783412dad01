"""`holdfast export`: what each kind holds, and that stock imports back."""

import csv
import io
import json
from decimal import Decimal

import pytest

from support.commands import complaint_of, output_of
from support.deployment import Deployment
from support.shop import action, adjustment, goods_back, lines, order, setting
from support.stock_files import summary_of, tally

pytestmark = pytest.mark.one_store

ODD_SKUS = ["=1+1", "'=1+1", "@A", "-1", "007", "'007", "1.23E+12", 'A,"B";C', "茶",
            "\u00a0B", "B\u3000", "B\u3000'"]
METADATA = '{"id":123456789012345678901234567890}'


@pytest.fixture(scope="module")
def stocked(module_server):
    shop = module_server.shop
    shop.given(setting("warehouses", "=east"), setting("warehouses", "west"),
               setting("items", "TEA", decimals=3), setting("items", "NEVER-STOCKED"))
    shop.receive({f"S{number}": 1 for number in range(1_100)} | dict.fromkeys(ODD_SKUS, 2), "=east")
    shop.given(adjustment("po", {"MUG": 10, "TEA": 1.234}, "west", reason="=cmd\nline two"),
               ("/v1/orders", b'{"id":"held","lines":[{"sku":"MUG","quantity":1}],"metadata":%s}'
                % METADATA.encode()),
               order("paid", {"MUG": 3, "TEA": 0.001}, customer="+44", confirm=True),
               action("paid", "ship", {"TEA": 0.001}, id="parcel"), action("early", "cancel"),
               goods_back("back", lines({"TEA": 0.001}), order="paid"))
    return module_server


def exported(server, *arguments):
    return list(csv.DictReader(io.StringIO(output_of(server.command("export", *arguments)))))


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_exported_stock_imports_back_unchanged(stocked):
    before = output_of(stocked.command("export"))

    assert tally(summary_of(stocked, before)) == (0, 1_102 + len(ODD_SKUS), 0, 0)
    assert output_of(stocked.command("export", "stock")) == before


def test_another_server_gets_the_same_levels_less_what_is_committed(stocked, tmp_path):
    def on_hand(server):
        return {(stock["sku"], level["warehouse"]): level["on_hand"]
                for stock in server.shop.list("/v1/stock") for level in stock["warehouses"]}

    with Deployment(tmp_path) as deployment:
        other = deployment.start()
        assert summary_of(other, output_of(stocked.command("export")))["held_back"] == 1
        assert on_hand(other) == on_hand(stocked) | {("MUG", "west"): 7}


@pytest.mark.parametrize("kind", ["stock", "orders", "returns", "movements"])
def test_no_cell_is_a_formula_and_json_lines_are_the_lists_items(stocked, kind):
    assert not [cell for row in exported(stocked, kind) for cell in row.values()
                if cell.startswith(tuple("=+-@"))]
    printed = output_of(stocked.command("export", kind, "--json")).splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in printed] == stocked.shop.list(
        f"/v1/{kind}")


def test_each_line_of_an_order_or_a_return_is_a_row(stocked):
    assert cells(exported(stocked, "orders"), "id", "customer", "state", "sku", "quantity",
                 "returned", "metadata") == [
        ("held", "", "reserved", "MUG", "1", "0", METADATA),
        ("paid", "'+44", "confirmed", "MUG", "3", "0", ""),
        ("paid", "'+44", "confirmed", "TEA", "0.001", "0.001", ""),
        ("early", "", "cancelled", "", "", "", "")]
    assert cells(exported(stocked, "returns"), "id", "order", "state", "sku", "quantity") == [
        ("back", "paid", "restocked", "TEA", "0.001")]


def test_a_movement_has_its_counters_before_and_after(stocked):
    rows = [row for row in exported(stocked, "movements") if row["reference"] == "po"]

    assert cells(rows, "sku", "reason", "before_on_hand", "after_on_hand") == [
        ("MUG", "'=cmd\nline two", "0", "10"), ("TEA", "'=cmd\nline two", "0", "1.234")]


def test_a_period_chooses_history_but_not_stock(stocked):
    assert exported(stocked, "orders", "--until", "2000-01-01") == []
    assert len(exported(stocked, "returns", "--since", "2000-01-01")) == 1
    assert "report stock" in complaint_of(stocked.command("export", "--since", "2000-01-01"), 2)
