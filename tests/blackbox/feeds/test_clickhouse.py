"""Orders and movements in ClickHouse, and the queries that come with them."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from support.brokers import (AWKWARD_NAME, AWKWARD_TEXT, add_sink, await_sink, control_sink,
                             new_name, require_no_password, with_wrong_password)
from support.clock import from_now, wait_until
from support.crowd import Crowd
from support.shop import action, adjustment, count, goods_back, lines, order, setting, transfer

pytestmark = pytest.mark.one_store

SQL_FOLDER = Path(__file__).resolve().parents[3] / "deploy/clickhouse"
COUNTERS = ["on_hand", "reserved", "committed", "damaged"]
LINE_MEMBERS = ["sku", "quantity", "shipped", "cancelled"]


def statements(file_name):
    return (SQL_FOLDER / file_name).read_text().split(";")[:-1]


def to_the_second(time):
    return time[:19].replace("T", " ")


class Analytics:
    """One database."""

    def __init__(self, server):
        self.server, self.name = server, new_name()
        self.sink = {"kind": "clickhouse", "url": server.url_of(self.name)}
        server.create_database(self.name)

    def query(self, statement):
        return self.server.query(statement, self.name)

    def rows(self, select):
        text = self.query(f"{select}\nFORMAT JSONEachRow")
        return [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]

    def size(self, table):
        if self.query(f"EXISTS TABLE {table.split()[0]}").strip() == "0":
            return 0
        return int(self.query(f"SELECT count() FROM {table}"))

    def require_to_match(self, shop):
        movements, orders = shop.list("/v1/movements"), shop.list("/v1/orders")
        await_sink(shop, state="delivering", lag_events=0)
        wait_until(lambda: self.size("holdfast_movements FINAL") >= len(movements), "movements")
        assert self.rows("SELECT * FROM holdfast_movements FINAL ORDER BY id") == [
            self._movement_row(movement) for movement in movements]
        rows = self.rows("SELECT * FROM holdfast_orders FINAL")
        assert len(rows) == len(orders)
        rows = {row["id"]: row for row in rows}
        for each in orders:
            assert self._order_row(each).items() <= rows[each["id"]].items()

    @staticmethod
    def _movement_row(movement):
        before, after = movement["before"], movement["after"]
        texts = ["sku", "warehouse", "kind", "reason", "reference", "actor"]
        return {"id": int(movement["id"]), "at": to_the_second(movement["at"]),
                "occurred_at": to_the_second(movement["occurred_at"] or movement["at"]),
                "already_counted": movement.get("already_counted", 0), **after,
                **{name: movement[name] or "" for name in texts},
                **{f"{name}_change": after[name] - before[name] for name in COUNTERS}}

    @staticmethod
    def _order_row(order):
        return {"state": order["state"], "customer": order["customer"] or "",
                "created_at": to_the_second(order["created_at"]),
                **{f"lines.{name}": [line[name] for line in order["lines"]]
                   for name in LINE_MEMBERS}}


@pytest.fixture
def analytics(clickhouse):
    return Analytics(clickhouse)


@pytest.mark.stores("embedded", "postgres")
def test_awkward_text_and_decimals_arrive_exact_from_the_oldest_on(server, shop, analytics):
    name = AWKWARD_NAME
    shop.given(setting("warehouses", name), setting("items", name, decimals=4),
               setting("sales", name, skus=[name]),
               adjustment(name, {name: 999_999_999.9999, "\\N": 5}, reason=AWKWARD_TEXT),
               adjustment("loss", {name: -0.0001}, reason="\\N",
                          occurred_at="2001-02-03T04:05:06Z"))
    add_sink(shop, analytics.sink)
    shop.given(order(name, lines({name: 1.5}, sale=name) + lines({"\\N": 2}), customer=name,
                     region=name),
               action(name, "confirm"), action(name, "ship", {name: 0.25}, id="s"),
               action(name, "cancel", {name: 0.0625}, id="c"),
               goods_back("back", lines({name: 0.125}, condition="damaged"), order=name))

    analytics.require_to_match(shop)
    (row,) = analytics.rows("SELECT * FROM holdfast_orders FINAL")
    assert (row["paid"], row["region"]) == (1, name)
    assert dict(zip(row["lines.sku"], row["lines.sale"])) == {name: name, "\\N": ""}
    require_no_password(server)


def test_an_order_is_one_row_whatever_becomes_of_it(shop, analytics):
    add_sink(shop, analytics.sink)
    shop.given(adjustment("in", {"MUG": 3}), order("lapsed", {"MUG": 1}, hold_seconds=1),
               order("amended", {"MUG": 1}), order("dropped", {"MUG": 1}),
               order("served", {"MUG": 2}, wait_seconds=600), action("unseen", "cancel"),
               order("waiting", {"MUG": 99}, wait_seconds=600))
    wait_until(lambda: shop.state("lapsed") == "expired", "the hold to expire")
    shop.given(action("dropped", "cancel"), adjustment("more", {"MUG": 9}),
               action("amended", "amend", {"MUG": 3}, id="a", expected_version=1),
               action("lapsed", "confirm"))
    shop.send(action("dropped", "confirm", payment="late")).refused("refund_due")

    analytics.require_to_match(shop)
    rows = analytics.rows("SELECT id, state, paid FROM holdfast_orders FINAL")
    assert {row["id"]: (row["state"], row["paid"]) for row in rows} == {
        "lapsed": ("confirmed", 1), "amended": ("reserved", 0), "dropped": ("cancelled", 0),
        "served": ("reserved", 0), "unseen": ("cancelled", 0), "waiting": ("waiting", 0)}


def trade(shop):
    shop.given(
        setting("warehouses", "east", priority=1), setting("warehouses", "west"),
        setting("items", "TEA", decimals=1), setting("items", "SALT", decimals=1),
        adjustment("in", {"MUG": 100, "TEA": 20, "IDLE": 5, "LATE": 10, "SALT": 0.4}, "east",
                   occurred_at=from_now(hours=-9)),
        setting("items", "SET", components=lines({"MUG": 2, "TEA": 0.5})),
        transfer("move", {"MUG": 30}, "east", "west"),
        # Never paid for, so never sold.
        order("held", {"MUG": 7}), order("dropped", {"MUG": 5}), action("dropped", "cancel"),
        # 10 sold and shipped, of which 2 come back sellable and 1 damaged.
        order("a", {"MUG": 10}), action("a", "confirm"), action("a", "ship", id="s"),
        goods_back("a", lines({"MUG": 2}) + lines({"MUG": 1}, condition="damaged"), order="a"),
        # Paid for, and then all cancelled.
        order("b", {"MUG": 4}, confirm=True), action("b", "cancel"),
        # 8 + 1 - 3 = 6 sold, and shipped from the other warehouse.
        order("c", {"MUG": 8}, confirm=True),
        action("c", "amend", {"MUG": 9}, id="a", expected_version=1),
        action("c", "cancel", {"MUG": 3}, id="c"), action("c", "ship", id="s", warehouse="west"),
        # 4 mugs and 1 of tea sold and shipped, and 3 mugs and 1.5 of tea sold and not shipped.
        order("d", {"SET": 2}, confirm=True), action("d", "ship", id="s"),
        order("e", {"MUG": 3, "TEA": 1.5}, confirm=True),
        # Of the 24 that should be in the west, 16 are, and 12 are broken in the east.
        count("west", lines({"MUG": 16}, warehouse="west")),
        adjustment("broken", {"MUG": -12}, "east", reason="breakage"),
        # As doubles, 0.3 - 0.1 is not 0.2.
        order("g", {"SALT": 0.3}, confirm=True), action("g", "ship", {"SALT": 0.2}, id="s"),
        goods_back("g", {"SALT": 0.1}, order="g"),
        # A count sees 4 leave and 1 come back before either is reported.
        order("f", {"LATE": 4}, confirm=True),
        count("late", lines({"LATE": 7}, warehouse="east"), as_of=from_now(hours=-1)),
        action("f", "ship", id="s", occurred_at=from_now(hours=-3)),
        goods_back("f", {"LATE": 1}, order="f", occurred_at=from_now(hours=-2)))


def require_the_figures_of_that_trade(shop, analytics):
    sales, sell_through, return_rate = map(analytics.rows, statements("queries.sql"))
    totals = Counter()
    for row in sales:
        totals[row["sku"]] += row["units"]
    assert totals == {"MUG": 23, "TEA": 2.5, "LATE": 4, "SALT": Decimal("0.3")}
    minutes = {to_the_second(movement["at"])[:-2] + "00" for movement in shop.list("/v1/movements")}
    assert {row["minute"] for row in sales} <= minutes
    assert len({(row["minute"], row["sku"]) for row in sales}) == len(sales)

    assert [tuple(row.values()) for row in sell_through] == [
        ("IDLE", 0, 5, 0), ("LATE", 3, 10, Decimal("0.3")), ("MUG", 20, 80, 0.25),
        ("SALT", Decimal("0.2"), Decimal("0.4"), 0.5), ("TEA", 2.5, 20, 0.125)]
    assert [tuple(row.values()) for row in return_rate] == [
        ("LATE", 1, 4, 0.25), ("MUG", 3, 20, Decimal("0.15")),
        ("SALT", Decimal("0.1"), Decimal("0.2"), 0.5), ("TEA", 0, 1, 0)]


def test_the_queries_give_the_same_right_figures_after_a_replay(shop, analytics):
    add_sink(shop, analytics.sink)
    trade(shop)
    analytics.require_to_match(shop)
    require_the_figures_of_that_trade(shop, analytics)

    # A merge would remove the repeats before the queries met them.
    analytics.query("SYSTEM STOP MERGES")
    try:
        size = analytics.size("holdfast_movements FINAL")
        control_sink(shop, "replay", cursor="oldest")
        wait_until(lambda: analytics.size("holdfast_movements") >= 2 * size, "the replay")
        analytics.require_to_match(shop)
        require_the_figures_of_that_trade(shop, analytics)
    finally:
        analytics.query("SYSTEM START MERGES")


def test_a_replay_from_an_event_brings_the_movements_after_it(shop, analytics):
    shop.given(adjustment("in", {"MUG": 9}), order("a", {"MUG": 1}), order("b", {"MUG": 1}))
    add_sink(shop, {**analytics.sink, "from": "now"})
    shop.given(order("c", {"MUG": 1}))

    def references():
        return {row["reference"] for row in analytics.rows("SELECT * FROM holdfast_movements")}

    wait_until(lambda: analytics.size("holdfast_movements"), "a movement")
    assert references() == {"c"}
    control_sink(shop, "replay", cursor=shop.events("order")[0]["id"])
    wait_until(lambda: "b" in references(), "the replay")
    assert {row["id"] for row in analytics.rows("SELECT id FROM holdfast_orders")} == {"b", "c"}


def test_tables_that_were_made_first_are_kept_and_dropped_ones_are_made_again(shop, analytics):
    for statement in statements("tables.sql"):
        analytics.query(statement)
    analytics.query("ALTER TABLE holdfast_orders ADD COLUMN shop String DEFAULT 'ours' AFTER id")
    add_sink(shop, analytics.sink)
    shop.given(adjustment("in", {"MUG": 9}), order("a", {"MUG": 1}))
    analytics.require_to_match(shop)
    assert analytics.rows("SELECT shop FROM holdfast_orders FINAL") == [{"shop": "ours"}]

    analytics.query("DROP TABLE holdfast_movements")
    shop.given(order("b", {"MUG": 1}))
    assert "holdfast_movements" in await_sink(shop, state="failing", parked=0)["error"]
    control_sink(shop, "replay", cursor="oldest")
    analytics.require_to_match(shop)


def test_a_wrong_password_and_a_missing_database_are_the_sinks_error(server, shop, analytics):
    shop.given(adjustment("in", {"MUG": 9}), order("a", {"MUG": 1}))
    add_sink(shop, {**analytics.sink, "url": with_wrong_password(analytics.sink["url"])}, "wrong")
    analytics.server.drop_database(analytics.name)
    add_sink(shop, analytics.sink)
    assert "password" in await_sink(shop, "wrong", state="failing")["error"]
    assert analytics.name in await_sink(shop, state="failing")["error"]

    analytics.server.create_database(analytics.name)
    analytics.require_to_match(shop)
    require_no_password(server)


def test_nothing_is_missing_after_clickhouse_and_holdfast_are_killed(deployment, analytics):
    server = deployment.start(lease=1)
    shop = server.shop
    add_sink(shop, {**analytics.sink, "first_retry_seconds": 1})
    crowd = Crowd(shop)

    def wait_for_deliveries():
        before = shop.show("sinks", "out")["delivered"]
        wait_until(lambda: shop.show("sinks", "out")["delivered"] > before, "deliveries")

    with crowd.rushing(100):
        wait_for_deliveries()
        analytics.server.kill()
        await_sink(shop, state="failing")
        crowd.wait_for_progress()
    analytics.server.start()
    await_sink(shop, state="delivering")
    with crowd.rushing(100):
        wait_for_deliveries()
        server.kill()
    server.start()
    analytics.require_to_match(shop)
