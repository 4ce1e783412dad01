"""`?dry_run=true` gets the real answer, and nothing is kept."""

import pytest

from support.sample_shop import all_writes, open_sample_shop
from support.shop import action, adjustment, order, statuses


def timeless(body):
    return {key: value for key, value in body.items() if not key.endswith(("_at", "as_of"))}


@pytest.mark.parametrize("kind", all_writes())
def test_a_dry_run_answers_as_the_real_write_does_and_keeps_nothing(shop, kind):
    before = open_sample_shop(shop).snapshot()
    write = all_writes()[kind]
    rehearsal = shop.send(write, dry_run="true")
    assert shop.snapshot() == before

    real = shop.send(write, dry_run="false")
    assert timeless(real.expect(200, 201, 202)) == timeless(rehearsal.expect(real.status))
    assert shop.snapshot() != before


def test_a_dry_run_of_a_late_payment_makes_no_refund(shop):
    shop.given(action("o", "cancel"))

    shop.send(action("o", "confirm", payment="p"), dry_run="true").refused("refund_due")
    assert shop.list("/v1/refunds") == shop.events("order.refund_due") == []


def test_a_dry_run_of_a_delivery_serves_nobody_who_waits(shop):
    shop.receive({"MUG": 1})
    shop.given(order("o", {"MUG": 2}, wait_seconds=600))

    shop.send(adjustment("delivery", {"MUG": 1}), dry_run="true").expect(201)
    assert shop.state("o") == "waiting"
    shop.receive({"MUG": 1})
    assert shop.state("o") == "reserved"


def test_dry_runs_take_nothing_from_real_orders_beside_them(shop):
    shop.receive({"MUG": 20})
    writes = []
    for number in range(20):
        path, body = order(f"o{number}", {"MUG": 1})
        writes += [(f"{path}?dry_run=true", {**body, "id": f"dry{number}"}), (path, body)]

    assert statuses(shop.race(writes)[1::2]) == {201: 20}
    assert len(shop.list("/v1/orders")) == 20
