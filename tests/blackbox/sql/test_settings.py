"""The database's own settings: those that lose commits are refused, and the rest do not matter."""

from contextlib import ExitStack, contextmanager
from datetime import datetime
from decimal import Decimal

import pytest

from scripts.databases.server import USER
from support.clock import from_now, wait_until
from support.deployment import Deployment
from support.shop import adjustment, ids, order, setting, statuses

POSTGRES = pytest.mark.stores("postgres")
MYSQL_FAMILY = pytest.mark.stores("mariadb", "mysql")
MARIADB, MYSQL = pytest.mark.stores("mariadb"), pytest.mark.stores("mysql")

# Of the two, only MySQL has its binary log on by default.
UNSAFE = [
    pytest.param("fsync", "off", marks=POSTGRES),
    pytest.param("synchronous_commit", "off", marks=POSTGRES),
    pytest.param("innodb_flush_log_at_trx_commit", 0, marks=MYSQL_FAMILY),
    pytest.param("innodb_flush_log_at_trx_commit", 2, marks=MYSQL_FAMILY),
    pytest.param("sync_binlog", 0, marks=MYSQL),
    pytest.param("sync_binlog", 100, marks=MYSQL),
]

UNUSUAL = [
    pytest.param({"default_transaction_isolation": "serializable", "TimeZone": "Asia/Kathmandu",
                  "DateStyle": "SQL, DMY", "standard_conforming_strings": "off",
                  "bytea_output": "escape", "client_encoding": "LATIN1"},
                 marks=POSTGRES, id="serializable"),
    pytest.param({"default_transaction_isolation": "repeatable read", "DateStyle": "German",
                  "TimeZone": "America/St_Johns", "array_nulls": "off"},
                 marks=POSTGRES, id="repeatable read"),
    pytest.param({"isolation": "SERIALIZABLE", "time_zone": "+05:45", "sql_mode": "",
                  "autocommit": 0}, marks=MYSQL_FAMILY, id="serializable"),
    pytest.param({"isolation": "READ-UNCOMMITTED", "time_zone": "-03:30",
                  "sql_mode": "ANSI,TRADITIONAL,PAD_CHAR_TO_FULL_LENGTH",
                  "completion_type": "CHAIN", "sql_safe_updates": 1},
                 marks=MYSQL_FAMILY, id="read uncommitted"),
    pytest.param({"sql_mode": "ORACLE,EMPTY_STRING_IS_NULL"}, marks=MARIADB, id="oracle"),
]


@contextmanager
def postgres_setting(server, name, value):
    def alter(change, *parameters):
        loaded_at = server.query("SELECT pg_conf_load_time()")
        server.query(f"ALTER SYSTEM {change}", parameters)
        server.query("SELECT pg_reload_conf()")
        wait_until(lambda: server.query("SELECT pg_conf_load_time()") != loaded_at, "the reload")

    alter(f"SET {name} = %s", value)
    try:
        yield
    finally:
        alter(f"RESET {name}")


@contextmanager
def mysql_setting(server, name, value):
    if name == "isolation":
        name = "tx_isolation" if "MariaDB" in server.version() else "transaction_isolation"
    ((usual,),) = server.query(f"SELECT @@GLOBAL.{name}")
    server.query(f"SET GLOBAL {name} = %s", [value])
    try:
        yield
    finally:
        server.query(f"SET GLOBAL {name} = %s", [usual])


def changed(database, name, value):
    """For the whole server, which later tests use too."""
    change = postgres_setting if database.server.scheme == "postgres" else mysql_setting
    return change(database.server, name, value)


@pytest.mark.parametrize("name, value", UNSAFE)
def test_it_refuses_to_start_on_a_setting_that_loses_commits(deployment, database, name, value):
    server = deployment.add()
    with changed(database, name, value):
        assert name in server.fail_to_start()

    server.start().shop.receive({"MUG": 1})


@POSTGRES
@pytest.mark.parametrize("scope", ["ROLE {user}", "DATABASE {name}",
                                   "ROLE {user} IN DATABASE {name}"])
def test_it_sees_a_setting_that_is_only_its_roles_or_its_databases(deployment, database, scope):
    alter = "ALTER " + scope.format(user=USER, name=database.name)
    database.query(f"{alter} SET synchronous_commit = off")
    try:
        assert "synchronous_commit" in deployment.add().fail_to_start()
    finally:
        database.query(f"{alter} RESET synchronous_commit")


@MARIADB
def test_sync_binlog_matters_only_with_the_binary_log_on(deployment, database):
    assert database.query("SELECT @@log_bin, @@sync_binlog") == [(0, 0)]
    deployment.start().shop.receive({"MUG": 1})

    kind = type(database.server)
    with kind({**kind.test_settings, "log_bin": "binlog"}) as logging:
        logging.create_database("shop")
        assert "sync_binlog" in deployment.add(store=logging.url("shop")).fail_to_start()


@pytest.mark.parametrize("name, value", UNSAFE)
def test_a_running_node_takes_no_write_until_the_setting_is_back(deployment, database, name, value):
    server = deployment.start()
    shop = server.shop
    shop.receive({"MUG": 5})
    with changed(database, name, value):
        wait_until(lambda: shop.get("/readyz").status == 503, "the node to notice")
        shop.send(order("o", {"MUG": 1})).refused("unavailable", 503)
        shop.get("/readyz").expect(503)
        shop.get("/healthz").expect(200)
        wait_until(lambda: name in server.log_text(), "the log to name the setting")

    wait_until(lambda: shop.get("/readyz").status == 200, "the node to recover")
    shop.send(order("o", {"MUG": 1})).expect(201)
    assert shop.available("MUG") == 4


@pytest.mark.parametrize("settings", UNUSUAL)
def test_it_works_whatever_the_servers_defaults(new_database, tmp_path, settings):
    sku = "it's \\ \"茶\""
    with ExitStack() as stack:
        for name, value in settings.items():
            stack.enter_context(changed(new_database, name, value))
        nodes = stack.enter_context(Deployment(tmp_path, new_database)).start_nodes()
        shop = nodes.shop
        earliest = from_now()
        shop.given(setting("items", sku, decimals=1, name=sku),
                   adjustment("a", {sku: 10.5}, occurred_at="2020-02-01T03:04:05.678Z"))
        replies = shop.race(order(number, {sku: 1}) for number in range(30))
        assert statuses(replies) == {201: 10, 409: 20}
        sold = {reply.body["id"]: reply.body for reply in replies if reply.status == 201}
        # In one batch, so that a column has both a value and a null.
        shop.given_many([order("brief", {sku: 0.2}, hold_seconds=1),
                         order("named", {sku: 0.2}, hold_seconds=1, customer=sku)])
        nodes.restart()

        assert {id: shop.show("orders", id) for id in sold} == sold
        assert set(ids(shop.list("/v1/orders", since=earliest))) == {*sold, "brief", "named"}
        assert [shop.show("orders", id)["customer"] for id in ("brief", "named")] == [None, sku]
        assert shop.show("items", sku)["name"] == sku
        first = shop.list("/v1/movements", sku=sku)[0]
        assert first["occurred_at"] == "2020-02-01T03:04:05.678Z"
        assert (datetime.fromisoformat(earliest) <= datetime.fromisoformat(first["at"])
                <= datetime.fromisoformat(from_now()))
        wait_until(lambda: shop.available(sku) == Decimal("0.5"), "the hold to expire")
