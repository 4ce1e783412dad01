"""What an operator reads with SELECT, and values that SQL could mistake for its own syntax."""

from contextlib import closing
from decimal import Decimal

import pytest

from support.clock import wait_until
from support.faults import only_on
from support.shop import action, adjustment, count, freeze, goods_back, ids, lines, order, setting

COUNTERS = ["on_hand", "reserved", "committed", "damaged", "available"]
ODD_NAMES = ["it's", "''", '"quoted"', "back\\slash", "ends in \\", "\\'", "{a,b}", "{}", "a,b",
             "🫖", "NULL", "null", "\\N", "\\x00", "\\u0000", "?", "$1", "%s", "a;b -- c", "[1]"]
ODD_TEXTS = [*ODD_NAMES, "a\0b", "\0", "\1", "\0010", "\1\1\0", "two\r\nlines\t", " spaced "]


@pytest.fixture
def select(database):
    """With Holdfast's own account, which has no rights beyond its database."""
    with closing(database.server.connect(database.name, as_admin=False)) as connection:
        def select(statement, *parameters):
            cursor = connection.cursor()
            cursor.execute(f"SELECT {statement}", parameters)
            return list(cursor.fetchall())

        yield select


def test_the_views_of_stock_agree_with_the_api(shop, select):
    alike = {"cafe": 1, "CAFE": 2, "café": 3, "cafe\u0301": 4, "🫖": 5, "🍵": 6, 'a"b\\': 7}
    shop.given(
        setting("warehouses", "main"), setting("warehouses", "west"),
        setting("warehouses", "MAIN", sellable=False),
        setting("items", "MUG", safety_stock=2), setting("items", "TEA", decimals=4),
        setting("items", "LATE", backorder_limit=5),
        adjustment("a", {"MUG": 20, "TEA": 1.2345, "LATE": 1, **alike}, "main"),
        adjustment("b", {"MUG": 1, "cafe": 10}, "west"), adjustment("c", {"MUG": 7}, "MAIN"),
        goods_back("r", lines({"MUG": 3}, warehouse="main", condition="damaged")),
        order("held", {"MUG": 4, "TEA": 0.0005, "CAFE": 1, "LATE": 4}),
        order("paid", {"MUG": 5, "café": 3}, confirm=True))

    def summary(sku):
        return select("total, locked, available FROM holdfast_stock WHERE sku = %s", sku)

    assert summary("MUG") == [(28, 9, 8)]
    assert summary("TEA") == [(Decimal("1.2345"), Decimal("0.0005"), Decimal("1.234"))]
    assert summary("mug") == summary("MUG ") == []
    stocks = shop.list("/v1/stock")
    assert len(stocks) == 3 + len(alike)
    for stock in stocks:
        assert summary(stock["sku"]) == [
            (stock["on_hand"], stock["reserved"] + stock["committed"], stock["available"])]
        levels = select(f"warehouse, {', '.join(COUNTERS)} FROM holdfast_levels WHERE sku = %s",
                        stock["sku"])
        assert sorted(levels) == sorted((level["warehouse"], *map(level.get, COUNTERS))
                                        for level in stock["warehouses"])


def test_a_return_can_be_followed_through_its_compensation_to_its_movements(shop, select):
    def story():
        return (select("state FROM holdfast_returns WHERE id = %s", "R1"),
                select("id, kind, state, cause FROM holdfast_compensations WHERE reference = %s",
                       "R1"),
                select("sku, warehouse, kind, before_on_hand, after_on_hand "
                       "FROM holdfast_movements WHERE reference = %s ORDER BY sku", "R1"))

    shop.receive({"MUG": 5, "CUP": 5})
    shop.given(freeze("f"), goods_back("R1", {"MUG": 2, "CUP": 1}), goods_back("r1", {"POT": 1}))
    (id,) = ids(shop.list("/v1/compensations", reference="R1"))
    assert story() == ([("pending",)], [(id, "return", "pending", "warehouse_frozen")], [])

    shop.post("/v1/freezes/f/end").expect(200)
    wait_until(lambda: shop.available("MUG") == 7, "the return")
    assert story() == ([("restocked",)], [(id, "return", "done", "warehouse_frozen")],
                       [("CUP", "main", "return", 5, 6), ("MUG", "main", "return", 5, 7)])


# A driver may write a column that is the same in every row of a batch in another way.
@pytest.mark.parametrize("together", [False, True], ids=["one by one", "in one batch"])
def test_odd_text_outlasts_a_restart(server, shop, database, together):
    writes = [write for name in ODD_NAMES for write in (
        adjustment(name, {name: 2}), order(name, {name: 1}, customer=name))]
    writes += [write for number, text in enumerate(ODD_TEXTS) for write in (
        setting("items", f"T{number}", name=text),
        adjustment(f"a{number}", {f"T{number}": 1}, reason=text),
        order(f"o{number}", {f"T{number}": 1}, metadata={text: [text]}))]
    shop.given_many(writes) if together else shop.given(*writes)
    server.restart()

    for name in ODD_NAMES:
        (found,) = shop.list("/v1/orders", customer=name)
        assert (found["id"], found["customer"], found["lines"][0]["sku"]) == (name,) * 3
        assert shop.show("orders", name) == found
        assert [movement["sku"] for movement in shop.list("/v1/movements", reference=name)] == [
            name] * 2
    for number, text in enumerate(ODD_TEXTS):
        assert shop.show("items", f"T{number}")["name"] == text
        assert shop.show("adjustments", f"a{number}")["reason"] == text
        assert shop.list("/v1/movements", reference=f"a{number}")[0]["reason"] == text
        assert shop.list("/v1/audit", target=f"a{number}")[0]["reason"] == text
        assert shop.show("orders", f"o{number}")["metadata"] == {text: [text]}
    assert {response["status"] for response in shop.send_batch(writes)} == {200}


def test_the_largest_order_outlasts_a_restart(server, shop, database):
    def longest(name):
        """Of characters that double in length each time that they are quoted."""
        return name.ljust(128, "\\")

    # 5,000 lines, with 20,000 components between them.
    parts = [longest(f"part{number}") for number in range(4)]
    kits = [longest(f"kit{number}") for number in range(5_000)]
    id, warehouse = longest("order"), longest("warehouse")
    shop.given(setting("warehouses", warehouse), count("c", dict.fromkeys(parts, 5_000)))
    shop.given_many(setting("items", kit, components=lines(dict.fromkeys(parts, 1)))
                    for kit in kits)
    largest = order(id, dict.fromkeys(kits, 1), customer=longest("ann"),
                    metadata={"a": "'" * 4_088})
    placed = shop.send(largest).expect(201)
    server.restart()

    assert shop.show("orders", id) == shop.send(largest).expect(200) == placed
    shop.given(action(id, "confirm"), action(id, "ship", id="all"))
    assert shop.counters(parts[0]) == (0, 0, 0)


@only_on("mariadb")
def test_an_order_longer_than_any_statement_may_be_is_stored_and_read(server, shop):
    warehouses = [f"w{number}".ljust(128, '"') for number in range(1_000)]
    goods = {f"S{number}": 1_000 for number in range(64)}
    shop.given_many(setting("warehouses", warehouse) for warehouse in warehouses)
    for sku in goods:
        shop.given(count(sku, [{"sku": sku, "warehouse": warehouse, "quantity": 1}
                               for warehouse in warehouses]))
    cursor = shop.get("/v1/events", cursor="now").expect(200)["next_cursor"]

    placed = shop.send(order("o", goods))
    assert len(placed.content) > 16 * 2**20
    assert shop.show("orders", "o") == placed.expect(201)
    assert shop.events("order", cursor)[0]["data"]["lines"] == placed.body["lines"]
