"""`holdfast backup` of a node, which `restore` turns into an embedded store."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from support.clock import wait_until
from support.commands import output_of
from support.sample_shop import all_writes, open_sample_shop
from support.shop import ids, new_id, order


def restore(deployment, node):
    data = node.folder / "restored"
    assert "no drift" in output_of(node.command("restore", "copy", "--data", data))
    return deployment.start(store=None, data=data).shop


def test_a_restored_store_is_the_same_and_goes_on_where_it_was(deployment, database, server, shop):
    writes = all_writes()
    open_sample_shop(shop).given(writes["waiting order"], writes["waiting adjustment"])
    output_of(server.command("backup", "copy"))
    restored = restore(deployment, server)

    assert restored.snapshot() == shop.snapshot()
    restored.send(writes["waiting order"]).expect(200)
    restored.given(writes["end freeze"])
    restored.receive({"MUG": 500}, "main")
    assert restored.state("new") == "reserved"
    wait_until(lambda: restored.show("adjustments", "new")["state"] == "applied", "the thaw")


def test_it_has_all_that_another_node_acknowledged_before_it(deployment, database, server):
    shop, acknowledged, stop = server[1].shop, [], Event()

    def keep_selling():
        while not stop.is_set():
            names = [new_id() for _ in range(20)]
            shop.given_many(order(name, {"MUG": 1}) for name in names)
            acknowledged.extend(names)

    shop.receive({"MUG": 10**8})
    with ThreadPoolExecutor() as pool:
        seller = pool.submit(keep_selling)
        try:
            wait_until(lambda: len(acknowledged) > 1_000 or seller.done(), "sales to start")
            before = len(acknowledged)
            output_of(server[0].command("backup", "copy"))
        finally:
            stop.set()
        seller.result()
    restored = restore(deployment, server)

    kept = ids(restored.list("/v1/orders"))
    assert len(kept) >= before and kept == acknowledged[:len(kept)]
    assert restored.counters("MUG") == (10**8, len(kept), 0)
