"""`holdfast migrate`, from a data folder into a database and back."""

import json
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest

from scripts.databases.server import PASSWORD
from support.clock import PATIENCE_SECONDS, from_now, sleep_past, wait_until
from support.commands import complaint_of, output_of
from support.proxy import Proxy
from support.sample_shop import TOMORROW, open_sample_shop, writes_with_ids
from support.server import Server, holdfast_binary, isolated_environment
from support.shop import action, adjustment, freeze, goods_back, ids, lines, order, setting

# These follow the sample shop's own, and between them leave a row of every kind.
WRITES = [
    *(write for kind, write in writes_with_ids().items() if kind not in ("freeze", "amend")),
    setting("sales", "summer", skus=["CUP"], quantity=10, limit_per_customer=2),
    order("in sale", lines({"CUP": 2}, sale="summer"), customer="ann", metadata={"gift": True}),
    order("kit", {"KIT": 1}, customer="ann"),
    order("waits", {"MUG": 500}, wait_seconds=600),
    action("never placed", "cancel"),
    adjustment("frozen out", {"MUG": 1}, "frozen"),
    goods_back("unknown", lines({"POT": 1}, warehouse="main")),
    order("dropped", {"MUG": 1}, confirm=True),
    goods_back("fails", {"MUG": 1}, order="dropped"),
    action("dropped", "cancel"),
    ("/v1/holds/extend", {"expires_at": TOMORROW}),
]

# Each list that is oldest first, and filters that leave something in it.
LISTS = {
    "orders": [{"customer": "ann"}, {"state": "waiting"}, {"sku": "KIT"},
               {"sku": "MUG", "state": "reserved"}],
    "stock/MUG/holds": [{"warehouse": "main"}],
    "refunds": [{"order": "dropped"}],
    "returns": [{"order": "shipped"}, {"sku": "POT"}, {"state": "failed"}],
    "adjustments": [{"state": "pending"}],
    "freezes": [{"warehouse": "frozen"}, {"state": "active"}],
    "compensations": [{"state": "pending"}, {"kind": "return"}, {"reference": "fails"},
                      {"sku": "POT"}, {"cause": "warehouse_frozen"}],
    "audit": [{"action": "adjust"}, {"target": "summer"}, {"actor": "admin"}],
    "alerts": [{"state": "firing"}, {"kind": "compensation_failed"}],
    "movements": [{"sku": "CUP"}, {"warehouse": "spare"}, {"kind": "reserve"}, {"kind": "return"},
                  {"reference": "shipped"}],
    "counts": [],
    "transfers": [],
    "reports/returns": [],
    "reports/stock": [{"sku": "MUG"}],
}


@dataclass
class Place:
    """What `migrate` calls a store, and a server for it that is not started yet."""
    name: str
    server: Server


@pytest.fixture
def folder(deployment):
    server = deployment.add(store=None)
    return Place(str(server.data), server)


@pytest.fixture
def sql(deployment, database):
    return Place(database.url, deployment.add())


@pytest.fixture(params=["into sql", "out of sql"])
def route(request, folder, sql):
    return (folder, sql) if request.param == "into sql" else (sql, folder)


@contextmanager
def migrating(home, *arguments):
    with subprocess.Popen([holdfast_binary(), "migrate", *arguments], text=True, cwd=home,
                          env=isolated_environment(home), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def result_of(process):
    output, errors = process.communicate(timeout=PATIENCE_SECONDS)
    assert PASSWORD not in output + errors
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def migrate(source, destination, *options):
    with migrating(source.server.folder, source.name, destination.name, *options) as process:
        return result_of(process)


def move(source, destination):
    """Returns a client of the copy."""
    source.server.stop()
    assert "no drift" in output_of(migrate(source, destination))
    return destination.server.start().shop


def trade(shop):
    """Returns an instant in the middle of it."""
    open_sample_shop(shop)
    sleep_past(from_now())
    middle = from_now()
    shop.given(*WRITES)
    shop.send(action("dropped", "confirm", payment="late")).refused("refund_due")
    return middle


def read_everything(shop, middle):
    found = shop.snapshot()
    for name, filters in LISTS.items():
        for filter in [{}, *filters]:
            for period in ({}, {"since": middle}, {"until": middle}):
                items = shop.list(f"/v1/{name}", **filter, **period)
                assert items or period, (name, filter)
                found[name, str(filter), str(period)] = items
    return {**found, "trace": shop.show("trace", "dropped")}


def fill_several_portions(shop):
    """A copy commits about a megabyte at a time."""
    shop.receive({"MUG": 1_000})
    shop.given_many(order(number, {"MUG": 1}, metadata={"note": "x" * 4_000})
                    for number in range(700))


def hold_midway(proxy, commit, database):
    """Lets `commit` and later ones pass until some orders are in. Returns the one that it holds."""
    while True:
        commit.wait()
        # At first there may be no tables.
        with suppress(database.server.error):
            if database.query("SELECT 1 FROM holdfast_orders LIMIT 1"):
                return commit
        passing, commit = commit, proxy.hold_commit()
        passing.release()


def test_the_copy_reads_the_same_and_old_cursors_work(route):
    source, destination = route
    shop = source.server.start().shop
    middle = trade(shop)
    before, report = read_everything(shop, middle), shop.show("check")
    cursors = {name: shop.get(f"/v1/{name}", limit=1).expect(200)["next_cursor"]
               for name in ("orders", "movements", "compensations", "stock", "events")}
    source.server.stop()
    summary = json.loads(output_of(migrate(source, destination, "--json")))
    copy = destination.server.start().shop

    assert summary == {name: report[name]
                       for name in ("orders", "returns", "movements", "finding_count")}
    assert read_everything(copy, middle) == before
    assert copy.events(cursor=cursors.pop("events")) == before["events"][1:]
    for name, cursor in cursors.items():
        assert copy.list(f"/v1/{name}", cursor=cursor) == before[name][1:], name
    copy.given(order("later", {"CUP": 1}))
    assert [event["subject"] for event in copy.events(cursor=before["events"][-1]["id"])] == [
        "later"]


def test_repeats_count_once_and_all_that_waited_goes_on(route):
    source, destination = route
    trade(source.server.start().shop)
    shop = move(source, destination)
    before = shop.snapshot()

    for write in WRITES:
        if "id" in write[1]:
            shop.send(write).expect(200)
    shop.send(action("dropped", "confirm", payment="late")).refused("refund_due")
    shop.send(order("kit", {"KIT": 2})).refused("id_reused", 422)
    shop.send(order("never placed", {"MUG": 1})).refused("order_cancelled")
    shop.send(order("more", lines({"CUP": 1}, sale="summer"), customer="ann")).refused(
        "limit_exceeded")
    assert shop.snapshot() == before

    shop.receive({"MUG": 500, "POT": 1}, "main")
    shop.post("/v1/freezes/stock-take/end").expect(200)
    assert shop.state("waits") == "reserved"
    wait_until(lambda: not shop.list("/v1/compensations", state="pending"), "the backlog")
    assert (shop.available("POT"), shop.counters("MUG", "frozen")) == (2, (1, 0, 0))
    (failed,) = ids(shop.list("/v1/compensations", state="failed"))
    shop.given((f"/v1/compensations/{failed}/discard", {"reason": "never shipped"}))
    assert shop.list("/v1/alerts", kind="compensation_failed", state="firing") == []


def test_timers_fire_in_the_copy(route):
    source, destination = route
    source.server.options.update(first_retry=2, retries=1)
    destination.server.options.update(first_retry=2, retries=1)
    shop = source.server.start().shop
    shop.receive({"MUG": 5})
    shop.given_many([order("held", {"MUG": 1}, hold_seconds=2), order("lasts", {"MUG": 1}),
                     order("waits", {"MUG": 9}, wait_seconds=2), goods_back("r", {"POT": 1}),
                     freeze("f", seconds=2)])
    shop = move(source, destination)

    wait_until(lambda: shop.state("held") == shop.state("waits") == "expired", "the orders to end")
    wait_until(lambda: shop.show("freezes", "f")["state"] == "ended", "the thaw")
    wait_until(lambda: shop.show("returns", "r")["state"] == "failed", "the last retry")
    assert sorted(shop.subjects("order.expired")) == ["held", "waits"]
    assert shop.available("MUG") == 4


def test_a_folder_that_moves_to_a_database_keeps_its_admin_key(folder, sql):
    folder.server.admin_key = sql.server.admin_key = None
    folder.server.start().shop.receive({"MUG": 5})
    sql.server.data = folder.server.data
    shop = move(folder, sql)

    assert sql.server.key == folder.server.key
    assert shop.available("MUG") == 5


def test_a_destination_that_holds_a_store_is_refused_and_left_alone(route, folder):
    source, destination = route
    for place, sku in [(source, "MUG"), (destination, "CUP")]:
        place.server.start().shop.receive({sku: 1})
        before = place.server.shop.snapshot()
        place.server.stop()
    result = migrate(source, destination)

    assert "holds a store already" in complaint_of(result, 2 if destination is folder else 1)
    assert destination.server.start().shop.snapshot() == before


def test_a_folder_that_is_being_served_is_refused(folder, sql):
    shop = folder.server.start().shop
    shop.receive({"MUG": 1})

    assert folder.name in complaint_of(migrate(folder, sql), 1)
    shop.given(order("o", {"MUG": 1}))
    assert sql.server.start().shop.list("/v1/stock") == []


def test_an_empty_source_is_refused(route):
    source, destination = route
    source.server.start().stop()

    assert "nothing to copy" in complaint_of(migrate(source, destination), 1)


def test_a_mistyped_folder_is_bad_usage_and_is_not_made(folder, sql):
    assert folder.name in complaint_of(migrate(folder, sql), 2)
    assert not folder.server.data.exists()


def test_a_copy_that_is_cut_off_is_not_served_and_can_be_run_again(folder, sql, database, tmp_path):
    fill_several_portions(folder.server.start().shop)
    before = folder.server.shop.snapshot()
    folder.server.stop()
    with Proxy(database.server) as proxy:
        first = proxy.hold_commit()
        with migrating(tmp_path, folder.name, proxy.url(database.name)):
            hold_midway(proxy, first, database)
    ((copied,),) = database.query("SELECT COUNT(*) FROM holdfast_orders")
    assert 0 < copied < len(before["orders"])

    assert "migrate has not finished" in sql.server.fail_to_start()
    assert "no drift" in output_of(migrate(folder, sql))
    assert sql.server.start().shop.snapshot() == before


def test_a_database_that_changes_during_the_copy_fails_it(deployment, sql, new_database, tmp_path):
    shop = sql.server.start().shop
    fill_several_portions(shop)
    with Proxy(new_database.server) as proxy:
        first = proxy.hold_commit()
        with migrating(tmp_path, sql.name, proxy.url(new_database.name)) as process:
            held = hold_midway(proxy, first, new_database)
            shop.given(order("meanwhile", {"MUG": 1}))
            held.release()

            assert "changed during the copy" in complaint_of(result_of(process), 1)
    assert "migrate has not finished" in deployment.add(store=new_database.url).fail_to_start()
