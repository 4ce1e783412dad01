"""Replays a shop's invoices, and compares every SKU with a tally that owes nothing to the server.

HOLDFAST_INVOICES names a folder of "Online Retail" CSV files. Without it, invoices are made up.
Run with -s to see the figures.
"""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.client import CONNECTION_LOST
from support.clock import wait_until
from support.invoices import FEES, make_up_invoices, read_invoices, tally
from support.shop import action, adjustment, count, goods_back, order, setting

TILLS = 8


@pytest.fixture(scope="module")
def invoices():
    folder = os.environ.get("HOLDFAST_INVOICES")
    return read_invoices(Path(folder)) if folder else make_up_invoices()


def writes_for(invoice):
    number = invoice.number
    goods = [{"sku": sku, "quantity": abs(quantity)} for sku, quantity in invoice.rows]
    if invoice.is_credit_note:
        return [goods_back(number, goods)]
    if invoice.is_write_off:
        path, body = adjustment(number, {}, reason="write-off")
        return [(path, {**body, "lines": [{"sku": s, "delta": d} for s, d in invoice.rows]})]
    return [order(number, goods, customer=invoice.customer),
            action(number, "confirm", payment=number),
            action(number, "ship", id=number)]


def open_shop(shop, invoices):
    """Stocks exactly what will leave, so that a unit taken twice makes a later invoice fail."""
    left, came_back = tally(invoices)
    opening = [(sku, left[sku]) for sku in left + came_back]
    shop.given(*(setting("items", fee, tracked=False) for fee in FEES))
    for start in range(0, len(opening), 5_000):
        shop.given(count(f"opening-{start}", dict(opening[start:start + 5_000])))


class Replay:
    """Sends invoices from several tills at once, and notes each that was answered in full."""

    def __init__(self, shop):
        self.shop = shop
        self.first_statuses = {}

    def enter(self, invoice):
        replies = [self.shop.send(write) for write in writes_for(invoice)]
        for reply in replies:
            reply.expect(200, 201)
        self.first_statuses[invoice.number] = replies[0].status

    def run(self, invoices, meanwhile=lambda: None):
        with ThreadPoolExecutor(TILLS) as tills:
            entries = tills.map(self.enter, invoices)
            meanwhile()
            list(entries)
        return Counter(self.first_statuses.values())


def require_stock_to_match_tally(shop, invoices):
    left, came_back = tally(invoices)
    stock = {item["sku"]: (item["on_hand"], item["reserved"], item["committed"], item["available"])
             for item in shop.list("/v1/stock")}
    for fee in FEES:
        assert stock.pop(fee)[:3] == (0, 0, 0)
    assert stock == {sku: (came_back[sku], 0, 0, came_back[sku]) for sku in left + came_back}

    sales = [invoice.number for invoice in invoices
             if not invoice.is_credit_note and not invoice.is_write_off]
    assert sorted(shop.subjects("order.shipped")) == sorted(sales)


def describe(shop, invoices):
    left, came_back = tally(invoices)
    report = shop.show("check")
    return (f"{len(invoices)} invoices, {sum(len(invoice.rows) for invoice in invoices)} rows, "
            f"{len(left + came_back)} SKUs: {report['orders']} orders, {report['returns']} "
            f"returns, {sum(invoice.is_write_off for invoice in invoices)} write-offs, "
            f"{report['movements']} movements; {left.total()} units out, {came_back.total()} back")


def test_stock_matches_the_tally_and_a_second_replay_changes_nothing(shop, invoices):
    open_shop(shop, invoices)
    assert Replay(shop).run(invoices) == {201: len(invoices)}
    require_stock_to_match_tally(shop, invoices)
    figures = describe(shop, invoices)
    print(figures)

    assert Replay(shop).run(invoices) == {200: len(invoices)}
    require_stock_to_match_tally(shop, invoices)
    assert describe(shop, invoices) == figures


def test_stock_matches_the_tally_when_the_server_is_killed_midway(server, shop, invoices):
    open_shop(shop, invoices)
    interrupted = Replay(shop)

    def kill_midway():
        wait_until(lambda: len(interrupted.first_statuses) > len(invoices) // 3, "some invoices")
        server.kill()

    with pytest.raises(CONNECTION_LOST):
        interrupted.run(invoices, meanwhile=kill_midway)
    server.start()
    resumed = Replay(shop)
    resumed.run(invoices)

    assert {resumed.first_statuses[number] for number in interrupted.first_statuses} == {200}
    require_stock_to_match_tally(shop, invoices)
