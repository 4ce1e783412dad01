"""The guide in docs/legacy.md, run from the page itself; queries as input; and `holdfast load`.

`store` is the older system's database. Holdfast's own is embedded.
"""

import json
import os
import re
import subprocess
import textwrap
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from scripts.databases.server import ADMIN, ADMIN_PASSWORD, HOST, PASSWORD
from support.clock import PATIENCE_SECONDS, wait_until
from support.commands import complaint_of, json_lines_of, output_of
from support.databases import Database
from support.deployment import Deployment
from support.http_proxy import Exchange, http_proxy
from support.server import holdfast_binary, isolated_environment
from support.shop import action, adjustment, goods_back, ids, new_id, order, setting

GUIDE = Path(__file__).parents[2] / "docs/legacy.md"
CHINA = timezone(timedelta(hours=8))
STOCK_TABLES = {
    "inventory": "item_id bigint PRIMARY KEY, total_stock int NOT NULL, locked_stock int NOT NULL",
    "t_stock": "sku_id bigint PRIMARY KEY, stock int NOT NULL"}
OTHER_TABLES = {
    "orders": "order_id varchar(20), user_id int, status text, payment_id text, pay_by datetime",
    "order_items": "order_id varchar(20), sku_id bigint, qty int, sent_qty int",
    "return_items": "return_id varchar(20), order_id varchar(20), sku_id bigint, qty int, "
                    "received_at datetime, restocked bool"}

once_for_each_driver = pytest.mark.stores("postgres", "mariadb")


@pytest.fixture
def server(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment.start()


def commands_under(heading, table):
    section = GUIDE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = map(textwrap.dedent, re.findall(r"```sh\n(.*?) *```", section, re.DOTALL))
    return [block for block in blocks if not block.startswith("#") or block.split()[1] == table]


class OldShop:
    """The system that the guide describes. Each change returns its request."""

    def __init__(self, database, table):
        self.sql = database.query
        self.table = table
        self.has_outbox = False
        self.now = datetime.now(CHINA).replace(tzinfo=None, microsecond=0)
        for name, columns in {table: STOCK_TABLES[table], **OTHER_TABLES}.items():
            self.sql(f"CREATE TABLE {name} ({columns})")

    def available(self):
        return dict(self.sql("SELECT * FROM t_stock" if self.table == "t_stock"
                             else "SELECT item_id, total_stock - locked_stock FROM inventory"))

    def move(self, sku, total=0, locked=0):
        if self.table == "t_stock":
            self.sql(f"INSERT INTO t_stock VALUES ({sku}, {total - locked}) "
                     "ON DUPLICATE KEY UPDATE stock = stock + VALUES(stock)")
        else:
            self.sql(f"INSERT INTO inventory VALUES ({sku}, {total}, {locked}) "
                     f"ON DUPLICATE KEY UPDATE total_stock = total_stock + {total}, "
                     f"locked_stock = locked_stock + {locked}")

    def buy(self, sku, units):
        self.move(sku, total=units)
        return self._record(adjustment(new_id(), {sku: units}))

    def place(self, id, goods):
        self.sql("INSERT INTO orders VALUES (%s, 42, 'unpaid', NULL, %s)",
                 [id, self.now + timedelta(hours=1)])
        for sku, units in goods.items():
            self.sql("INSERT INTO order_items VALUES (%s, %s, %s, 0)", [id, sku, units])
            self.move(sku, locked=units)
        return self._record(order(id, goods, customer=42, hold_seconds=3_600))

    def pay(self, id):
        self.sql("UPDATE orders SET status = 'paid', payment_id = %s WHERE order_id = %s",
                 [f"pay-{id}", id])
        return self._record(action(id, "confirm", payment=f"pay-{id}"))

    def close(self, id):
        for sku, units in self._open_lines(id):
            self.move(sku, locked=-units)
        self.sql("UPDATE orders SET status = 'closed' WHERE order_id = %s", [id])
        return self._record(action(id, "cancel"))

    def ship(self, id, sku, units):
        self.sql("UPDATE order_items SET sent_qty = sent_qty + %s "
                 "WHERE order_id = %s AND sku_id = %s", [units, id, sku])
        self.move(sku, total=-units, locked=-units)
        if not self._open_lines(id):
            self.sql("UPDATE orders SET status = 'sent' WHERE order_id = %s", [id])
        return self._record(action(id, "ship", {sku: units}, id=new_id()))

    def receive(self, id, order_id, sku, units):
        self.sql("INSERT INTO return_items VALUES (%s, %s, %s, %s, %s, 0)",
                 [id, order_id, sku, units, self.now - timedelta(days=1)])

    def restock(self, id):
        ((order_id, sku, units),) = self.sql(
            "SELECT order_id, sku_id, qty FROM return_items WHERE return_id = %s", [id])
        self.sql("UPDATE return_items SET restocked = 1 WHERE return_id = %s", [id])
        self.move(sku, total=units)
        return self._record(goods_back(id, {sku: units}, order=order_id))

    def _open_lines(self, id):
        return self.sql("SELECT sku_id, qty - sent_qty FROM order_items "
                        "WHERE order_id = %s AND qty > sent_qty", [id])

    def _record(self, write):
        if self.has_outbox:
            self.sql("INSERT INTO outbox (path, body) VALUES (%s, %s)",
                     [write[0], json.dumps(write[1])])
        return write


@pytest.fixture
def old_database(store, pool_of):
    """`shop`, and the right to read a `snapshot` that the guide has yet to make."""
    with pool_of(store).new() as spare:
        host = spare.server
        host.create_database("snapshot")
        host.drop_database("snapshot")
        host.create_database("shop")
        yield Database(host, "shop")
        host.query("DROP DATABASE IF EXISTS snapshot")
        host.drop_database("shop")


@pytest.fixture
def shell(old_database, server):
    host = old_database.server
    (server.folder / ".my.cnf").write_text(
        f"[client]\nprotocol=tcp\nhost={HOST}\nport={host.port}\n"
        f"user={ADMIN}\npassword={ADMIN_PASSWORD}\n")
    environment = isolated_environment(
        server.folder, PATH=f"{holdfast_binary().parent}:{os.environ['PATH']}",
        HOLDFAST_URL=server.url, HOLDFAST_KEY=server.key, DB=host.url("").rstrip("/"))

    def shell(commands, exit_code=0):
        return output_of(subprocess.run(
            ["bash", "-euo", "pipefail", "-c", commands], env=environment, cwd=server.folder,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE_SECONDS),
            exit_code)

    return shell


@pytest.mark.stores("mariadb")
@pytest.mark.parametrize("table", STOCK_TABLES)
def test_the_guide_loses_nothing_and_counts_nothing_twice(old_database, shop, server, shell, table):
    record, snapshot, import_levels, load, forward = commands_under("Shadow", table)
    (compare,), (cut_over,), (mirror,), (retire,) = (
        commands_under(stage, table) for stage in ("Compare", "Cut over", "Mirror back", "Retire"))
    old = OldShop(old_database, table)

    old.buy(1, 100), old.buy(2, 50), old.buy(3, 5)
    past = [old.place("sent", {1: 5}), old.pay("sent")]
    old.ship("sent", 1, 5)
    old.receive("past", "sent", 1, 2)
    past.append(old.restock("past"))
    old.place("closed", {2: 7}), old.close("closed")
    old.sql("INSERT INTO order_items VALUES ('closed', 999, 1, 0)")  # No longer sold.
    old.place("given-up", {2: 6}), old.pay("given-up")
    old.ship("given-up", 2, 1), old.close("given-up"), old.buy(2, 1)
    old.place("partly", {1: 10, 2: 4}), old.pay("partly")
    old.place("unpaid", {2: 3}), old.place("lapsing", {3: 5})

    # These are in both the outbox and the snapshot.
    shell(record)
    old.has_outbox = True
    old.buy(1, 20), old.ship("partly", 1, 3)
    old.receive("unfinished", "sent", 1, 1)
    shell(snapshot)

    # These are in the outbox alone.
    old.ship("partly", 1, 2), old.pay("unpaid"), old.close("lapsing"), old.buy(4, 8)
    shell(import_levels)
    forwarded = old.place("new", {3: 4, 4: 1})
    assert shell(load).splitlines() == ["6 loaded, 0 known already, 0 refused.",
                                        "2 loaded, 0 known already, 0 refused."]
    lapses_at = datetime.fromisoformat(shop.show("orders", "unpaid")["expires_at"])
    assert lapses_at.astimezone(CHINA).replace(tzinfo=None, microsecond=0) == (
        old.now + timedelta(hours=1))
    assert shop.subjects("order") == shop.subjects("order.loaded")
    wait_until(lambda: shop.show("returns", "unfinished")["state"] == "restocked", "the return")

    assert "1 agree, 3 differ" in shell(compare, exit_code=1)
    shell(forward)
    assert re.fullmatch(r"SKU 1: .*\n3 agree, 1 differ.\n", shell(compare, exit_code=1))
    past.append(old.restock("unfinished"))
    shell(forward)
    assert shell(compare) == "4 agree, 0 differ.\n"
    assert old.sql("SELECT * FROM outbox") == []

    checkout, back_office = re.findall(r"^secret +(\S+)", shell(cut_over), re.MULTILINE)
    for write in [*past, forwarded]:
        shop.send(write).expect(200)
    assert [shop.counters(sku) for sku in "1234"] == [(113, 0, 5), (50, 0, 7), (5, 4, 0), (8, 1, 0)]

    shell(mirror)
    with server.client(checkout) as storefront, server.client(back_office) as warehouse:
        storefront.given(order("after", {2: 10}), action("new", "cancel"))
        warehouse.post("/api/inventory/compensate", {
            "return_id": "past", "items": [{"sku_id": 1, "qty": 2}]}).expect(200)
        warehouse.send(goods_back("late", {1: 3}, order="sent")).refused("exceeds_order")
        warehouse.given(goods_back("late", {1: 2}, order="sent"), action("partly", "ship", id="s"))
    # A shipment leaves `available` alone, so end with a change that shows.
    shop.receive({"2": 1})
    wait_until(lambda: old.available() == {1: 110, 2: 34, 3: 5, 4: 8}, "the mirror")
    assert shell(compare) == "4 agree, 0 differ.\n"

    shell(retire)
    assert shop.list("/v1/sinks") == []


class Source:
    """A database with an `inventory` table, and commands that read from it."""

    def __init__(self, database, server):
        self.database = database
        self._server = server
        with closing(database.server.connect(database.name, as_admin=False)) as link:
            for statement in [
                    "CREATE TABLE inventory (item_id varchar(20), total_stock decimal(12, 3), "
                    "locked_stock int)",
                    "INSERT INTO inventory VALUES ('007', 10, 3), ('a,\"b', 1.234, 0), "
                    "('=1+1', 5, 0), ('''9', 2, 0)"]:
                link.cursor().execute(statement)

    def run(self, words, query="SELECT * FROM inventory", url=None, **variables):
        return self._server.command(*words.split(), "--from", url or self.database.url,
                                    "--query", query, **variables)


@pytest.fixture
def source(new_database, server):
    return Source(new_database, server)


@once_for_each_driver
def test_levels_are_imported_from_a_query_and_compared_with_it(source, shop):
    output_of(source.run("import"))
    assert {each["sku"]: str(each["on_hand"]) for each in shop.list("/v1/stock")} == {
        "007": "7", 'a,"b': "1.234", "=1+1": "5", "'9": "2"}

    output_of(source.run("import --map quantity=total_stock"))
    assert json_lines_of(source.run("reconcile --json"), 1) == [{
        "sku": "007", "warehouse": None, "file": {"on_hand": 10, "locked": 3},
        "holdfast": {"on_hand": 10, "locked": 0}}]
    net = "SELECT item_id, total_stock - locked_stock AS available FROM inventory;"
    assert "7 available; Holdfast has 10" in output_of(source.run("reconcile", net), 1)

    shop.given(order("held", {"007": 1}), order("paid", {"007": 2}, confirm=True))
    for result in (source.run("reconcile"), source.run("reconcile", net)):
        assert output_of(result) == "4 agree, 0 differ.\n"


@once_for_each_driver
def test_a_querys_times_nulls_and_text_are_loaded_as_they_are(source, shop):
    is_postgres = source.database.server.scheme == "postgres"
    time = ("TIMESTAMPTZ '2020-01-02 08:00:00.5+08'" if is_postgres
            else "TIMESTAMP '2020-01-01 19:00:00.5'")

    output_of(source.run("load returns --utc-offset -05:00", f"""
        SELECT 9007199254740993 AS return_id, NULL AS order_id, 'restocked' AS state,
               '杯子' AS sku, 2 AS qty, {time} AS occurred_at -- A comment"""))
    loaded = shop.show("returns", "9007199254740993")
    assert (loaded["occurred_at"], loaded["unmatched"], loaded["lines"][0]["sku"]) == (
        "2020-01-02T00:00:00.500Z", True, "杯子")


@once_for_each_driver
def test_a_query_cannot_write_and_a_bad_one_is_bad_usage(source, shop):
    for query in ["SELECT * FROM missing", "DELETE FROM inventory", "DROP TABLE inventory",
                  "TRUNCATE inventory", "SELECT 1; SELECT 2",
                  "COMMIT; DELETE FROM inventory; COMMIT"]:
        assert "--query" in complaint_of(source.run("import", query), 2)
        assert source.database.query("SELECT COUNT(*) FROM inventory") == [(4,)], query
    assert shop.list("/v1/stock") == []


@once_for_each_driver
def test_the_password_may_be_in_the_environment_and_is_never_shown(source):
    url = source.database.url
    for given in (url.replace(f":{PASSWORD}", ""), url.replace(PASSWORD, "outdated")):
        output_of(source.run("import", url=given, HOLDFAST_FROM_PASSWORD=PASSWORD))

    complaints = (complaint_of(source.run("import", HOLDFAST_FROM_PASSWORD="mistyped"), 1)
                  + complaint_of(source.run("import", url=f"x{url}"), 2))
    assert PASSWORD not in complaints and "mistyped" not in complaints


def load(server, kind, text, *options, encoding="utf-8", **variables):
    (server.folder / "rows.csv").write_bytes(text.encode(encoding))
    return server.command("load", kind, "rows.csv", *options, **variables)


def test_each_order_is_loaded_or_refused_by_itself_and_once(server, shop):
    shop.receive({"MUG": 10})
    rows = "id,state,sku,quantity\na,confirmed,MUG,2\nb,shipped,MUG,50\nc,reserved,MUG,9\n"
    refusal = "row 4: Asked for 9 of MUG, with 8 available. Nothing was changed.\n"

    assert output_of(load(server, "orders", rows, "--dry-run"), 1).startswith(refusal + "2 loaded")
    assert shop.list("/v1/orders") == []
    shown = output_of(load(server, "orders", rows), 1)
    assert shown == refusal + "2 loaded, 0 known already, 1 refused.\n"
    assert shown in GUIDE.read_text()
    refused, summary = json_lines_of(load(server, "orders", rows, "--json"), 1)
    assert (refused["row"], refused["problem"]["code"]) == (4, "out_of_stock")
    assert summary == {"loaded": 0, "known": 2, "refused": 1, "dry_run": False}

    shop.receive({"MUG": 1})
    assert output_of(load(server, "orders", rows)) == "1 loaded, 2 known already, 0 refused.\n"
    assert shop.counters("MUG") == (11, 9, 2)


def test_a_sheet_is_loaded_as_a_spreadsheet_saves_it(server, shop):
    shop.given(setting("items", "茶", decimals=1), adjustment("in", {"茶": 10, "007": 10}))
    output_of(load(server, "orders", (
        "旧订单\r\n\r\nID;Order ID;State;User ID;Payment;商品编码;Qty;Shipped;Note\r\n"
        "1;0012;confirmed;张三;p;茶;2,5;0,5;x\r\n;;;;;;;;\r\n2;0012;confirmed;张三;p;'007;1;;y\r\n"),
        "--encoding", "GB18030", encoding="gb18030"))

    loaded = shop.show("orders", "0012")
    assert (loaded["customer"], loaded["payment"]) == ("张三", "p")
    assert {line["sku"]: (line["quantity"], line["shipped"]) for line in loaded["lines"]} == {
        "茶": (2.5, 0.5), "007": (1, 0)}


def test_the_ids_of_shipments_and_cancels_have_commas_between(server, shop):
    shop.receive({"MUG": 10})
    output_of(load(server, "orders", "id,state,sku,qty,shipped,shipments,cancels\n"
                                     'a,confirmed,MUG,5,2,"s1, s2",007\n'))

    shop.given(action("a", "ship", {"MUG": 1}, id="s1"), action("a", "ship", {"MUG": 1}, id="s2"),
               action("a", "cancel", {"MUG": 1}, id="007"))
    assert shop.counters("MUG") == (10, 0, 3)


def test_exported_orders_load_with_what_was_shipped_and_cancelled(server, shop):
    shop.receive({"MUG": 10})
    shop.given(order("old", {"MUG": 6}, confirm=True), action("old", "ship", {"MUG": 1}, id="s"),
               action("old", "cancel", {"MUG": 2}, id="c"))

    exported = output_of(server.command("export", "orders"))
    output_of(load(server, "orders", exported.replace("\nold,", "\ncopy,")))
    assert shop.show("orders", "copy")["lines"] == shop.show("orders", "old")["lines"]
    assert shop.counters("MUG") == (9, 0, 6)


def test_a_load_that_breaks_off_is_run_again(server, shop):
    names = [f"o{number:04}" for number in range(2_100)]
    shop.receive({"MUG": 5_000})
    rows = "id,state,sku,qty\n" + "".join(f"{name},confirmed,MUG,1\n" for name in names)

    with http_proxy(server, Exchange.lose_reply) as proxy:
        assert "again" in complaint_of(load(server, "orders", rows, HOLDFAST_URL=proxy.url), 1)
    assert output_of(load(server, "orders", rows)) == "100 loaded, 2000 known already, 0 refused.\n"
    assert ids(shop.list("/v1/orders")) == names
    assert shop.counters("MUG") == (5_000, 0, 2_100)


@pytest.mark.one_store
@pytest.mark.parametrize("rows, named", [
    ("b,shipped,MUG,1,\na,shipped,CUP,1,", ["row 4", "Sort"]),
    ("a,cancelled,CUP,1,", ["row 3", "agree"]),
    ("b,paid,MUG,1,", ["row 3", "state"]),
    ("b,waiting,MUG,1,", ["row 3", "state"]),
    ("a,shipped,CUP,0,", ["row 3", "quantity"]),
    ("b,shipped,MUG,,", ["row 3", "blank"]),
    ("b,shipped,MUG,-1,", ["row 3"]),
    ('b,shipped,MUG,"1,234",', ["row 3", "1,234"]),
    ("1.23E+12,shipped,MUG,1,", ["row 3", "spreadsheet"]),
    ("b,expired,MUG,1,2020-01-02 03:04:05", ["row 3", "--utc-offset"]),
    ("b,expired,MUG,1,01/02/2020", ["row 3", "01/02/2020"])])
def test_a_row_that_cannot_be_read_is_named_and_nothing_is_loaded(module_server, rows, named):
    complaint = complaint_of(load(
        module_server, "orders", f"id,state,sku,qty,expires_at\na,shipped,MUG,1,\n{rows}\n"), 1)

    assert all(words in complaint for words in named), complaint
    assert module_server.shop.list("/v1/orders") == []


@pytest.mark.one_store
@pytest.mark.parametrize("words, named", [
    ("load orders", "--from"), ("reconcile", "--from"), ("load stock rows.csv", "orders"),
    ("load orders missing.csv", "missing.csv"), ("import --query x", "--from"),
    ("load orders rows.csv --utc-offset 8", "--utc-offset"),
    ("import rows.csv --from x --query x", "file")])
def test_bad_usage_exits_2(module_server, words, named):
    assert named in complaint_of(module_server.command(*words.split()), 2)
