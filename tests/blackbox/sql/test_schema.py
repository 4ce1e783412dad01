"""The tables that a node makes, and what it does on finding them changed."""

import pytest

from support.deployment import Deployment
from support.sample_shop import open_sample_shop
from support.shop import ids, order, setting, statuses


@pytest.fixture
def deployment(new_database, tmp_path):
    with Deployment(tmp_path, new_database) as deployment:
        yield deployment


def shape_of(database):
    if database.server.scheme == "postgres":
        schema = "current_schema()"
        indexes = f"SELECT indexdef FROM pg_indexes WHERE schemaname = {schema}"
    else:
        schema = "DATABASE()"
        indexes = ("SELECT table_name, index_name, non_unique, seq_in_index, column_name "
                   f"FROM information_schema.statistics WHERE table_schema = {schema}")
    return {*database.query(indexes), *database.query(
        "SELECT table_name, column_name, data_type, is_nullable, column_default, collation_name "
        f"FROM information_schema.columns WHERE table_schema = {schema}")}


def drop_index(database, table, index):
    where = "" if database.server.scheme == "postgres" else f" ON {table}"
    database.query(f"DROP INDEX {index}{where}")


def test_four_nodes_that_start_together_on_a_new_database_all_serve(deployment):
    shop = deployment.start_nodes(4).shop
    shop.receive({"MUG": 5})

    assert statuses(shop.race(order(number, {"MUG": 1}) for number in range(8))) == {201: 5, 409: 3}


def test_what_an_older_release_lacked_is_added_and_the_data_is_whole(deployment, new_database):
    nodes = deployment.start_nodes()
    shop = open_sample_shop(nodes.shop)
    shop.given(order("anns", {"MUG": 1}, customer="ann"))
    contents, shape = shop.snapshot(), shape_of(new_database)
    nodes.stop()
    new_database.query("DROP VIEW holdfast_stock")
    new_database.query("DROP VIEW holdfast_levels")
    # No row has a value in these. One may be null and the other may not.
    new_database.query("ALTER TABLE holdfast_items DROP COLUMN name, DROP COLUMN paused")
    drop_index(new_database, "holdfast_orders", "holdfast_orders_customer")
    drop_index(new_database, "holdfast_orders", "holdfast_orders_id")
    assert shape_of(new_database) < shape
    nodes.start()

    assert shape_of(new_database) == shape
    assert shop.snapshot() == contents
    assert ids(shop.list("/v1/orders", customer="ann")) == ["anns"]
    assert new_database.query("SELECT total FROM holdfast_stock WHERE sku = 'MUG'") == [(95,)]
    shop.given(setting("items", "MUG", name="Mug", paused=True))
    shop.send(order("o", {"MUG": 1})).refused("item_paused")


@pytest.mark.parametrize("table", ["holdfast_orders", "holdfast_head"])
def test_a_lost_table_is_named_and_not_made_anew(deployment, new_database, table):
    server = deployment.start()
    open_sample_shop(server.shop)
    server.stop()
    new_database.query(f"DROP TABLE {table}")
    shape = shape_of(new_database)

    assert table in server.fail_to_start()
    assert shape_of(new_database) == shape


def test_a_newer_format_is_named_and_left_alone(deployment, new_database):
    server = deployment.start()
    server.stop()
    new_database.query("UPDATE holdfast_head SET format = 99")
    new_database.query("DROP VIEW holdfast_stock")
    shape = shape_of(new_database)

    assert "format 99" in server.fail_to_start()
    assert shape_of(new_database) == shape


def test_other_tables_are_left_alone(deployment, new_database):
    others = ["orders", "items", "holdfast_notes"]
    for table in others:
        new_database.query(f"CREATE TABLE {table} (id integer PRIMARY KEY, note text)")
        new_database.query(f"INSERT INTO {table} VALUES (1, 'ours')")
    shape = shape_of(new_database)
    server = deployment.start()
    open_sample_shop(server.shop)
    server.restart()

    assert shape < shape_of(new_database)
    assert all("holdfast_" in str(added) for added in shape_of(new_database) - shape)
    for table in others:
        assert new_database.query(f"SELECT * FROM {table}") == [(1, "ours")]


def test_a_table_that_an_older_release_did_not_have_is_made(deployment, new_database):
    server = deployment.start()
    server.shop.receive({"MUG": 1})
    server.stop()
    new_database.query("DROP TABLE holdfast_settings")
    new_database.query("UPDATE holdfast_head SET row_tables = 23")

    assert server.start().shop.available("MUG") == 1
    assert len(new_database.query("SELECT id FROM holdfast_settings")) == 1
