"""An older stock table, kept equal to Holdfast. `store` is that table's: Holdfast's is embedded."""

from contextlib import closing
from decimal import Decimal

import pytest

from scripts.databases.postgres import Postgres
from support.brokers import (AWKWARD_NAME, add_sink, await_sink, control_sink, require_no_password,
                             with_wrong_password)
from support.clock import wait_until
from support.crowd import OPENING_UNITS, Crowd
from support.databases import Database
from support.deployment import Deployment
from support.faults import outside_transaction, wait_for_a_blocked_session, wait_for_readiness
from support.metrics import figures
from support.shop import action, adjustment, count, goods_back, lines, order, setting

T_STOCK = "CREATE TABLE t_stock (sku_id bigint PRIMARY KEY, stock int NOT NULL)"
T_STOCK_BY_NAME = "CREATE TABLE t_stock (sku_id varchar(64) PRIMARY KEY, stock decimal(18, 4))"

once_for_each_driver = pytest.mark.stores("postgres", "mariadb")


class Legacy:
    def __init__(self, database):
        self.database = database
        self.is_postgres = database.server.scheme == "postgres"
        self.sink = {"kind": "mirror", "url": database.url}

    def run(self, *statements):
        """As the user that the mirror logs in as, who then owns what is made."""
        with closing(self.database.server.connect(self.database.name, as_admin=False)) as link:
            for statement in statements:
                link.cursor().execute(statement)

    def require(self, expected, select="SELECT sku_id, stock FROM t_stock"):
        """Waits for the table to be {the first column: the second, or a tuple of the rest}."""
        def figures():
            return {sku: tuple(rest) if rest[1:] else rest[0]
                    for sku, *rest in self.database.query(select)}

        try:
            wait_until(lambda: figures() == expected, "the table")
        except AssertionError:
            assert figures() == expected
            raise


@pytest.fixture
def legacy(new_database):
    return Legacy(new_database)


@pytest.fixture
def server(legacy, tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment.start(lease=1)


def unwritten(shop, size):
    sink = await_sink(shop, state="delivering", unwritten_count=size)
    assert all(entry["error"] for entry in sink["unwritten"])
    return {entry["sku"] for entry in sink["unwritten"]}


def test_the_table_is_corrected_and_then_follows_every_change(shop, legacy):
    # As doubles, these two are equal.
    large, its_neighbour = 2**62 + 1, 2**62 + 2
    legacy.run(T_STOCK, f"INSERT INTO t_stock VALUES (1, 999), (7, 70), (8, 80), ({large}, 5), "
                        f"({its_neighbour}, 6)")
    shop.given(setting("items", "8", tracked=False),
               adjustment("in", {"1": 10, "2": 20, str(large): 30}),
               setting("items", "3", components=lines({"1": 2, "2": 1})))
    add_sink(shop, legacy.sink)
    left_alone = {7: 70, 8: 80, its_neighbour: 6}
    table = {1: 10, 2: 20, 3: 5, large: 30, **left_alone}
    legacy.require(table)

    for write, changes in [
            (order("o", {"1": 4, "8": 1, str(large): 1}), {1: 6, 3: 3, large: 29}),
            (action("o", "cancel", {"1": 2}, id="c"), {1: 8, 3: 4}),
            (setting("items", "2", safety_stock=18), {2: 2, 3: 2}),
            (count("c", {"2": 15, "4": 40}), {2: -3, 3: 0, 4: 40}),
            (setting("items", "3", components=lines({"4": 10})), {3: 4}),
            (goods_back("r", {"4": 10}), {3: 5, 4: 50}),
            (setting("items", "5"), {}),
            (setting("items", "3", components=None), {3: 0}),
            (setting("warehouses", "main", sellable=False), {1: 0, 2: 0, 3: 0, 4: 0, large: 0})]:
        shop.given(write)
        table.update(changes)
        legacy.require(table)
    await_sink(shop, state="delivering", lag_events=0, unwritten_count=0, unwritten=[])


def test_total_and_locked_columns_differ_by_what_is_for_sale(shop, legacy):
    schema = "erp" if legacy.is_postgres else legacy.database.name
    legacy.run(*["CREATE SCHEMA erp"] * legacy.is_postgres,
               f"CREATE TABLE {schema}.inventory (item_id bigint PRIMARY KEY, total_stock int, "
               "locked_stock int, note varchar(9) DEFAULT 'new')",
               f"INSERT INTO {schema}.inventory VALUES (1, NULL, NULL, 'old')")
    add_sink(shop, {**legacy.sink, "table": f"{schema}.inventory", "sku_column": "item_id",
                    "on_hand_column": "total_stock", "locked_column": "locked_stock"})
    select = f"SELECT * FROM {schema}.inventory"
    shop.given(setting("warehouses", "east", priority=1), setting("warehouses", "west"),
               adjustment("e", {"1": 100}, "east"), adjustment("w", {"1": 50, "2": 5}, "west"),
               order("held", {"1": 3}), order("paid", {"1": 4}, confirm=True),
               setting("items", "2", safety_stock=1))
    legacy.require({1: (150, 7, "old"), 2: (5, 1, "new")}, select)
    shop.given(action("paid", "ship", id="s"), setting("warehouses", "west", sellable=False))
    legacy.require({1: (146, 53, "old"), 2: (5, 5, "new")}, select)


def test_skus_that_the_table_cannot_hold_are_listed_and_the_others_written(shop, legacy):
    legacy.run(T_STOCK, "INSERT INTO t_stock VALUES (0, 1000), (17, 1017), (100, 1100)")
    misfits = {"MUG", "017", "1e2", "17x", "9" * 20}
    shop.given(setting("items", "5", decimals=1),
               adjustment("in", {"1": 1, "5": 0.5, "9": 9, **dict.fromkeys(misfits, 2)}))
    add_sink(shop, legacy.sink)
    assert unwritten(shop, 6) == misfits | {"5"}
    table = {0: 1000, 17: 1017, 100: 1100, 1: 1, 9: 9}
    legacy.require(table)
    (alert,) = wait_until(lambda: shop.list("/v1/alerts", state="firing"), "an alert")
    assert alert["subject"] == "out"

    shop.given(setting("items", "POSTAGE", tracked=False))
    shop.receive({"5": 0.5, "17": 3, "017": 1, "MUG": 1, "9": 1})
    legacy.require({**table, 5: 1, 17: 3, 9: 10})
    assert unwritten(shop, 5) == misfits

    for sku in misfits:
        shop.given(count(sku, {sku: 0}), setting("items", sku, tracked=False))
    assert unwritten(shop, 0) == set()
    wait_until(lambda: not shop.list("/v1/alerts", state="firing"), "the alert to resolve")


def test_names_and_decimals_are_exact_and_one_sku_is_never_taken_for_another(shop, legacy):
    legacy.run(T_STOCK_BY_NAME + ("" if legacy.is_postgres else " CHARACTER SET utf8mb4"),
               "INSERT INTO t_stock VALUES ('A', 99)")
    too_long = "x" * 65
    shop.given(setting("items", AWKWARD_NAME, decimals=4),
               adjustment("in", {AWKWARD_NAME: 999_999_999.9999, "A": 1, "a": 2, too_long: 3}))
    add_sink(shop, legacy.sink)
    # The usual collations of MySQL and MariaDB ignore case.
    misfits = {too_long} if legacy.is_postgres else {too_long, "a"}
    table = {AWKWARD_NAME: Decimal("999999999.9999"), "A": 1}
    assert unwritten(shop, len(misfits)) == misfits
    legacy.require({**table, "a": 2} if legacy.is_postgres else table)

    shop.receive({"a": 10, "A": 20})
    table["A"] = 21
    legacy.require({**table, "a": 12} if legacy.is_postgres else table)


@pytest.mark.stores("mariadb")
def test_only_the_first_hundred_misfits_are_listed_among_many_skus(shop, legacy):
    legacy.run(T_STOCK)
    shop.receive({**{str(number): number for number in range(1, 1_201)},
                  **{f"MUG-{number}": 1 for number in range(101)}})
    add_sink(shop, legacy.sink)
    assert len(unwritten(shop, 101)) == 100
    legacy.require({number: number for number in range(1, 1_201)})


@pytest.mark.stores("postgres")
def test_a_resume_tries_the_unwritten_skus_again(shop, legacy):
    legacy.run(T_STOCK)
    shop.receive({"MUG": 2})
    add_sink(shop, legacy.sink)
    assert unwritten(shop, 1) == {"MUG"}
    legacy.run("ALTER TABLE t_stock ALTER sku_id TYPE text")
    control_sink(shop, "resume")
    legacy.require({"MUG": 2})
    assert unwritten(shop, 0) == set()


@pytest.mark.stores("postgres")
def test_two_nodes_keep_a_table_in_their_own_database(legacy, tmp_path):
    legacy.run(T_STOCK)
    with Deployment(tmp_path, legacy.database) as deployment:
        shop = deployment.start_nodes().shop
        add_sink(shop, legacy.sink)
        shop.given(adjustment("in", {"1": 10}), order("a", {"1": 1}), order("b", {"1": 2}))
        legacy.require({1: 7})


@pytest.mark.stores("postgres")
def test_the_url_names_the_certificates_to_verify_by(shop):
    with Postgres(tls=True) as secure:
        secure.create_database("erp")
        legacy = Legacy(Database(secure, "erp"))
        legacy.run(T_STOCK)
        shop.receive({"1": 10})
        url = f"{legacy.sink['url']}?sslmode=verify-full"
        add_sink(shop, {**legacy.sink, "url": url})
        assert "certificate" in await_sink(shop, state="failing")["error"]
        add_sink(shop, {**legacy.sink, "url": f"{url}&sslrootcert={secure.certificates.authority}"})
        legacy.require({1: 10})


@once_for_each_driver
def test_a_start_corrects_what_something_else_has_changed(server, shop, legacy):
    legacy.run(T_STOCK)
    add_sink(shop, legacy.sink)
    shop.receive({"1": 10, "2": 20})
    legacy.require({1: 10, 2: 20})
    await_sink(shop, lag_events=0)
    server.stop()
    legacy.run("UPDATE t_stock SET stock = 0", "DELETE FROM t_stock WHERE sku_id = 2")
    server.start()
    legacy.require({1: 10, 2: 20})


@once_for_each_driver
def test_a_locked_row_holds_up_no_order_and_then_gets_the_latest_figure(shop, legacy):
    legacy.run(T_STOCK)
    add_sink(shop, {**legacy.sink, "first_retry_seconds": 1})
    shop.receive({"1": 10})
    legacy.require({1: 10})
    with outside_transaction(legacy.database, "UPDATE t_stock SET stock = 0"):
        shop.given(order("a", {"1": 1}))
        wait_for_a_blocked_session(legacy.database)
        shop.given(order("b", {"1": 2}))
    legacy.require({1: 7})


@once_for_each_driver
def test_a_wrong_password_table_or_column_is_the_sinks_error(server, shop, legacy):
    legacy.run(T_STOCK.replace("t_stock", "other"))
    shop.receive({"1": 10})
    mistakes = {"password": {"url": with_wrong_password(legacy.sink["url"])},
                "quantity": {"table": "other", "available_column": "quantity"}, "t_stock": {}}
    for word, settings in mistakes.items():
        add_sink(shop, {**legacy.sink, **settings}, word)
    for word in mistakes:
        assert word in await_sink(shop, word, state="failing", unwritten_count=0)["error"]
    require_no_password(server)

    legacy.run(T_STOCK)
    legacy.require({1: 10})
    await_sink(shop, "t_stock", state="delivering")
    legacy.run("DROP TABLE t_stock")
    shop.receive({"1": 1})
    await_sink(shop, "t_stock", state="failing", unwritten_count=0)
    legacy.run(T_STOCK)
    control_sink(shop, "resume", "t_stock")
    legacy.require({1: 11})


@once_for_each_driver
def test_the_table_is_equal_after_its_database_and_holdfast_are_killed(server, shop, legacy):
    legacy.run(T_STOCK_BY_NAME)
    add_sink(shop, {**legacy.sink, "first_retry_seconds": 1})
    crowd = Crowd(shop)

    def wait_for_a_write():
        select = f"SELECT stock FROM t_stock WHERE stock < {OPENING_UNITS}"
        before = legacy.database.query(select)
        wait_until(lambda: legacy.database.query(select) != before, "a write")

    def require_equality():
        legacy.require({stock["sku"]: stock["available"] for stock in shop.list("/v1/stock")})

    with crowd.rushing(100):
        wait_for_a_write()
        legacy.database.server.kill()
        await_sink(shop, state="failing")
        shop.receive({"MEANWHILE": 1})
    legacy.database.server.start()
    require_equality()

    with crowd.rushing(100):
        wait_for_a_write()
        server.kill()
    server.start()
    require_equality()
    await_sink(shop, state="delivering", unwritten_count=0)


@pytest.mark.stores("postgres")
def test_a_sku_known_only_from_a_past_order_keeps_its_old_figure(shop, legacy):
    legacy.run(T_STOCK, "INSERT INTO t_stock VALUES (1, 500)")
    shop.given(("/v1/legacy/orders", {"id": "o", "state": "shipped", "lines": lines({"1": 1})}))
    shop.receive({"2": 5})
    add_sink(shop, legacy.sink)

    legacy.require({1: 500, 2: 5})


@pytest.mark.stores("postgres")
def test_an_outage_of_holdfasts_own_database_is_not_the_tables_failure(deployment, legacy):
    legacy.run(T_STOCK)
    own = deployment.database
    server = deployment.start()
    server.shop.receive({"1": 10})
    add_sink(server.shop, legacy.sink)
    legacy.require({1: 10})
    with outside_transaction(legacy.database, "SELECT 1 FROM t_stock FOR UPDATE"):
        server.shop.given(order("a", {"1": 1}))
        wait_for_a_blocked_session(legacy.database)
        own.server.query(f"ALTER DATABASE {own.name} ALLOW_CONNECTIONS false")
        own.server.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                         "WHERE datname = %s", [own.name])
    try:
        wait_for_readiness([server], 503)
    finally:
        own.server.query(f"ALTER DATABASE {own.name} ALLOW_CONNECTIONS true")

    legacy.require({1: 9})
    assert figures(server.shop)['sink_failures_total{sink="out"}'] == 0
