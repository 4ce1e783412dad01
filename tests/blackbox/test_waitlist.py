"""Orders that wait for stock."""

import pytest

from support.clock import from_now, wait_until
from support.shop import action, adjustment, count, goods_back, lines, order, setting, statuses


def join(shop, id, goods, wait_seconds=600, **fields):
    reply = shop.send(order(id, goods, wait_seconds=wait_seconds, **fields))
    assert reply.expect(202)["state"] == "waiting"


def states(shop, *order_ids):
    return [shop.state(id) for id in order_ids]


@pytest.fixture(autouse=True)
def the_only_mug_is_held(shop):
    shop.receive({"MUG": 1})
    shop.given(order("holder", {"MUG": 1}))


@pytest.mark.parametrize("relief", [
    action("holder", "cancel"), adjustment("a", {"MUG": 1}), count("c", {"MUG": 2}),
    goods_back("r", {"MUG": 1}), setting("items", "MUG", backorder_limit=1),
], ids=["cancel", "delivery", "count", "return", "backorder limit"])
def test_a_freed_unit_goes_to_the_oldest_in_line_before_any_newcomer(shop, relief):
    join(shop, "first", {"MUG": 1})
    join(shop, "second", {"MUG": 1})
    _, newcomer = shop.send_batch([relief, order("newcomer", {"MUG": 1})])

    assert newcomer["body"]["code"] == "out_of_stock"
    assert states(shop, "first", "second") == ["reserved", "waiting"]
    assert shop.subjects("order.reserved") == ["holder", "first"]
    assert shop.events("stock.back_in_stock") == []
    assert [m["actor"] for m in shop.list("/v1/movements", reference="first")] == ["system"]


def test_an_order_that_wants_too_much_does_not_hold_up_those_behind_it(shop):
    for id, quantity in [("large", 5), ("small", 2), ("smaller", 1)]:
        join(shop, id, {"MUG": quantity})
    shop.receive({"MUG": 2})

    assert states(shop, "large", "small", "smaller") == ["waiting", "reserved", "waiting"]


def test_an_order_short_of_two_skus_holds_neither_until_it_has_both(shop):
    shop.given(count("c", {"CUP": 0}))
    join(shop, "both", {"MUG": 1, "CUP": 1})

    shop.receive({"MUG": 1})
    assert (shop.state("both"), shop.available("MUG")) == ("waiting", 1)
    shop.receive({"CUP": 1})
    assert (shop.state("both"), shop.available("MUG")) == ("reserved", 0)


def test_a_wait_runs_out_and_an_expired_hold_passes_down_the_line(shop):
    join(shop, "impatient", {"MUG": 2}, wait_seconds=1)
    join(shop, "idle", {"MUG": 1}, hold_seconds=1)
    join(shop, "patient", {"MUG": 1})
    shop.given(action("holder", "cancel"))
    wait_until(lambda: shop.state("patient") == "reserved", "the unit to pass on")

    assert shop.subjects("order.expired") == ["impatient", "idle"]


def test_the_line_keeps_its_order_across_a_crash(server, shop):
    for id in ("z", "y", "x"):
        join(shop, id, {"MUG": 1})
    server.kill()
    server.start()
    shop.receive({"MUG": 2})

    assert states(shop, "z", "y", "x") == ["reserved", "reserved", "waiting"]


def test_a_waiting_order_can_only_be_cancelled_whole(shop):
    join(shop, "w", {"MUG": 2})
    for write in (action("w", "confirm"), action("w", "ship", id="s"),
                  action("w", "extend", expires_at=from_now(days=1)),
                  action("w", "amend", {"MUG": 1}, id="a", expected_version=1),
                  action("w", "cancel", {"MUG": 1}, id="c")):
        shop.send(write).refused("wrong_state")

    shop.given(action("w", "cancel"))
    shop.receive({"MUG": 2})
    assert (shop.state("w"), shop.available("MUG")) == ("cancelled", 2)


def test_waiting_counts_towards_a_customers_limit_and_not_the_quota(shop):
    shop.receive({"CUP": 10})
    shop.given(setting("sales", "flash", skus=["CUP"], quantity=1, limit_per_customer=1))
    cup = lines({"CUP": 1}, sale="flash")
    shop.given(order("ann", cup, customer="ann"))
    join(shop, "bob", cup, customer="bob")

    shop.send(order("bob2", cup, customer="bob", wait_seconds=600)).refused("limit_exceeded")
    assert shop.show("sales", "flash")["taken"] == 1
    shop.given(setting("sales", "flash", ends_at=from_now(seconds=-1)), action("ann", "cancel"))
    assert shop.state("bob") == "reserved"


def test_a_delivery_that_races_a_crowd_leaves_no_unit_idle(shop):
    crowd = [order(number, {"MUG": 1}, wait_seconds=600) for number in range(40)]
    replies = shop.race([*crowd[:20], adjustment("a", {"MUG": 30}), *crowd[20:]])

    assert statuses(replies).keys() <= {201, 202}
    assert [o["state"] for o in shop.list("/v1/orders")] == ["reserved"] * 31 + ["waiting"] * 10
