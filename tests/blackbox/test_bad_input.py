"""Bad input gets 400, the error names the field, and nothing changes."""

import pytest

from support.client import encode
from support.sample_shop import all_writes, open_sample_shop
from support.shop import lines, new_id

PAST, FUTURE = "2020-01-01T00:00:00Z", "2200-01-01T00:00:00Z"
BAD_NAMES = ["", " lead", "trail ", "a\nb", "a\0b", "a\x7fb", "a\x85b", "x" * 129, "é" * 65,
             1.5, True, [], {}]
BAD_QUANTITIES = [0, -1, 0.5, 0.00001, 10**9 + 1, 2**63, 2**64 + 1, 1e300, "1", True, None, [1]]
BAD_TIMES = ["", "tomorrow", "2020-01-02", "2020-01-02T03:04:05", "2020-02-30T00:00:00Z",
             "2020-01-02T25:00:00Z", "infinite-past", "2020-01-02T03:04:05Z ", 1577934245]


def second_line(**fields):
    """A good line comes first, so that a request applied in part would show."""
    return {"lines": [*lines({"CUP": 1}), {"sku": "MUG", "quantity": 1, **fields}]}


def delta_line(**fields):
    return {"lines": [{"sku": "MUG", "warehouse": "main", "delta": 1, **fields}]}


# The valid write, the fields that spoil it, and the field that the error must name.
BAD_FIELDS = [
    *(("order", {"id": name}, "id") for name in BAD_NAMES),
    *(("order", second_line(sku=name), "lines[1].sku") for name in BAD_NAMES),
    *(("order", second_line(quantity=bad), "lines[1].quantity") for bad in BAD_QUANTITIES),
    *(("adjustment", {"occurred_at": bad}, "occurred_at") for bad in BAD_TIMES),
    *(("order", {"lines": bad}, "lines") for bad in ([], {}, "MUG", None)),
    *(("order", {"hold_seconds": bad}, "hold_seconds") for bad in (0, -1, 1.5, "60", True)),
    *((kind, {"colour": "red"}, "colour") for kind in all_writes()),
    ("order", {"lines": [1]}, "lines[0]"),
    ("order", {"lines": [{"quantity": 1}]}, "lines[0].sku"),
    ("order", {"lines": [{"sku": "MUG"}]}, "lines[0].quantity"),
    ("order", second_line(price=3), "lines[1].price"),
    ("order", second_line(warehouse=""), "lines[1].warehouse"),
    ("order", {"customer": ""}, "customer"),
    ("order", {"confirm": "true"}, "confirm"),
    ("order", {"confirm": 1}, "confirm"),
    ("order", {"metadata": []}, "metadata"),
    ("order", {"confirm": True, "wait_seconds": 5}, "wait_seconds"),
    ("confirm", {"payment": ""}, "payment"),
    ("cancel", {"if_state": "paid"}, "if_state"),
    ("cancel", {"id": "c"}, "lines"),
    ("cancel", {"lines": lines({"MUG": 1})}, "id"),
    ("line cancel", second_line(quantity=0.5), "lines[1].quantity"),
    ("extend", {"expires_at": FUTURE}, "expires_at"),
    ("extend all", {"expires_at": FUTURE}, "expires_at"),
    ("amend", {"expected_version": None}, "expected_version"),
    ("amend", second_line(quantity=-1), "lines[1].quantity"),
    ("amend", second_line(quantity=0.5), "lines[1].quantity"),
    ("ship", {"lines": []}, "lines"),
    ("ship", second_line(quantity=0.5), "lines[1].quantity"),
    ("ship", {"occurred_at": FUTURE}, "occurred_at"),
    ("adjustment", {"reason": None}, "reason"),
    ("adjustment", {"occurred_at": FUTURE}, "occurred_at"),
    ("adjustment", delta_line(delta=0), "lines[0].delta"),
    ("adjustment", delta_line(delta=0.5), "lines[0].delta"),
    ("adjustment", delta_line(delta=-10**9 - 1), "lines[0].delta"),
    ("adjustment", delta_line(condition="broken"), "lines[0].condition"),
    ("waiting adjustment", delta_line(warehouse="frozen", delta=0.5), "lines[0].delta"),
    ("return", {"occurred_at": FUTURE}, "occurred_at"),
    ("return", second_line(quantity=0.5), "lines[1].quantity"),
    ("count", {"as_of": FUTURE}, "as_of"),
    ("count", {"basis": "guess"}, "basis"),
    ("count", {"lines": lines({"MUG": -1}, warehouse="main")}, "lines[0].quantity"),
    ("count", {"lines": lines({"MUG": 1}, warehouse="main") * 2}, "lines[1]"),
    ("transfer", {"to": "main"}, "to"),
    ("transfer", second_line(quantity=0.5), "lines[1].quantity"),
    ("freeze", {"seconds": 0}, "seconds"),
    ("item", {"decimals": 5}, "decimals"),
    ("item", {"safety_stock": -1}, "safety_stock"),
    ("item", {"backorder_limit": 0.5}, "backorder_limit"),
    ("item", {"name": 7}, "name"),
    ("warehouse", {"priority": "high"}, "priority"),
    ("warehouse", {"regions": ["uk", ""]}, "regions[1]"),
    ("sale", {"skus": []}, "skus"),
    ("sale", {"limit_per_customer": -1}, "limit_per_customer"),
    ("sale", {"starts_at": FUTURE, "ends_at": PAST}, "ends_at"),
]

ORDER = encode(all_writes()["order"][1])
BAD_ORDER_BODIES = [
    (b"", "id"),
    (b"[]", "body"),
    (b"null", "body"),
    (b"   ", "body"),
    (b"id=1&sku=MUG", "body"),
    (ORDER[:-1], "body"),
    (ORDER + b"x", "body"),
    (ORDER + ORDER, "body"),
    (ORDER[:-1] + b",}", "body"),
    (ORDER.replace(b"new", b"\xff\xfe"), "body"),
    (ORDER.decode().encode("utf-16"), "body"),
    (ORDER.replace(b"new", b"\\ud800"), "id"),
    (ORDER.replace(b"new", b"\\udc00"), "id"),
    (ORDER.replace(b'"new"', b"017"), "id"),
    (ORDER.replace(b'"new"', b"1e3"), "id"),
    (b'{"id":"other",' + ORDER[1:], "id"),
    (b'{"\\u0069d":"other",' + ORDER[1:], "id"),
    (b'{"customer":null,"customer":"ann",' + ORDER[1:], "customer"),
    (b'{"customer":nul,' + ORDER[1:], "customer"),
    (b'{"metadata":{"a":1,"a":2},' + ORDER[1:], "metadata"),
    (b'{"metadata":{"a":tru},' + ORDER[1:], "metadata"),
    (b'{"metadata":{"a":01},' + ORDER[1:], "metadata"),
    (b'{"metadata":{"a":"\\udc00"},' + ORDER[1:], "metadata"),
    (ORDER.replace(b":1}", b':1,"quantity":1}'), "lines[0].quantity"),
    *((ORDER.replace(b":1}", b":%s}" % number), "lines[0].quantity")
      for number in (b"01", b"1.", b"1e", b"1e999999999999", b"1.00000000000000000001", b"1x")),
]

BAD_TARGETS = [
    ("/v1/orders?limit=0", "limit"),
    ("/v1/orders?limit=ten", "limit"),
    ("/v1/orders?limit=1&limit=2", "limit"),
    ("/v1/orders?cursor=nonsense", "cursor"),
    ("/v1/orders?state=paid", "state"),
    ("/v1/orders?since=yesterday", "since"),
    ("/v1/orders?customer=", "customer"),
    ("/v1/orders?customer=%FF", "customer"),
    ("/v1/orders?customer=%2", "customer"),
    ("/v1/orders?colour=red", "colour"),
    ("/v1/orders/held?colour=red", "colour"),
    ("/v1/orders/a%00b", "id"),
    ("/v1/orders/%zz", "id"),
    ("/v1/stock/%20MUG", "sku"),
    ("/v1/stock?cursor=*", "cursor"),
    ("/v1/stock?since=2020-01-01T00:00:00Z", "since"),
    ("/v1/availability", "sku"),
    ("/v1/movements?kind=theft", "kind"),
    ("/v1/events?cursor=nonsense", "cursor"),
    ("/v1/events?wait=301", "wait"),
    ("/v1/events?wait=-1", "wait"),
]


def short(value):
    return ascii(value)[:60]


@pytest.fixture(scope="module")
def sample_shop(module_server):
    return open_sample_shop(module_server.shop)


@pytest.fixture
def shop(sample_shop):
    before = sample_shop.snapshot()
    yield sample_shop
    assert sample_shop.snapshot() == before


@pytest.mark.parametrize("kind, spoilt, field", BAD_FIELDS, ids=short)
def test_a_bad_field(shop, kind, spoilt, field):
    # A new id, so that one case wrongly accepted does not fail the next as a repeat.
    path, body = all_writes(new_id())[kind]
    shop.post(path, {**body, **spoilt}).invalid(field)


@pytest.mark.one_store
@pytest.mark.parametrize("body, field", BAD_ORDER_BODIES, ids=short)
def test_a_bad_body(shop, body, field):
    shop.post("/v1/orders", body).invalid(field)


@pytest.mark.parametrize("target, field", BAD_TARGETS)
def test_a_bad_path_or_query(shop, target, field):
    shop.get(target).invalid(field)


@pytest.mark.one_store
@pytest.mark.parametrize("query", ["dry_run", "dry_run=1", "dryrun=true",
                                   "dry_run=true&dry_run=false"])
def test_a_misspelt_dry_run_is_not_taken_for_a_real_write(shop, query):
    shop.post(f"/v1/orders?{query}", ORDER).invalid(query.split("=")[0])
