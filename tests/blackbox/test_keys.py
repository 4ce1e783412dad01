"""Who may ask, and the answers for a path or method that does not exist."""

import pytest

from support.raw_http import RawConnection
from support.sample_shop import all_writes, open_sample_shop
from support.server import ADMIN_KEY
from support.shop import batch, order

READS = ("stock stock/MUG stock/MUG/holds availability?sku=MUG orders orders/held items warehouses "
         "sales returns adjustments counts transfers freezes refunds compensations movements "
         "events check no-such-path").split()


@pytest.fixture(scope="module")
def server(module_server):
    open_sample_shop(module_server.shop)
    return module_server


@pytest.mark.parametrize("key", [None, "wrong", ADMIN_KEY[:-1], ADMIN_KEY + "x", ADMIN_KEY.upper()])
def test_without_the_key_nothing_is_shown_or_changed(server, shop, key):
    before = shop.snapshot()
    with server.client(key) as stranger:
        replies = [stranger.get(f"/v1/{path}") for path in READS]
        replies += map(stranger.send, [*all_writes().values(), batch([order("o", {"MUG": 1})])])

    for reply in replies:
        reply.refused("unauthorized", 401)
        assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    assert shop.snapshot() == before
    assert ADMIN_KEY[:-1] not in server.log_text()


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_probes_need_no_key(server, path):
    with server.client(None) as stranger:
        stranger.get(path).expect(200)


def test_a_key_does_not_carry_over_to_the_next_request_on_a_connection(server):
    with RawConnection(server) as client:
        client.exchange(client.head("GET", "/v1/stock")).expect(200)
        client.exchange(b"GET /v1/stock HTTP/1.1\r\nHost: h\r\n\r\n").refused("unauthorized", 401)


def test_the_header_and_its_scheme_may_be_in_any_case(server):
    request = f"GET /v1/stock HTTP/1.1\r\nHost: h\r\nauthorization: bearer {ADMIN_KEY}\r\n\r\n"
    with RawConnection(server) as client:
        client.exchange(request.encode()).expect(200)


@pytest.mark.parametrize("path", [
    "/v1", "/v2/orders", "/v1/orders/held/nothing", "/v1/orders//confirm",
    *(f"/v1/{kind}/unknown" for kind in "orders stock items warehouses sales returns adjustments "
      "counts transfers freezes refunds compensations".split())])
def test_an_unknown_path_or_thing_is_not_found(shop, path):
    shop.get(path).refused("not_found", 404)


@pytest.mark.parametrize("method, path, allowed", [
    ("DELETE", "/v1/orders/held", {"GET", "HEAD"}),
    ("PUT", "/v1/items/MUG", {"GET", "HEAD", "POST"}),
    ("GET", "/v1/orders/held/cancel", {"POST"}),
    ("POST", "/v1/stock/MUG", {"GET", "HEAD"}),
])
def test_a_wrong_method_is_told_the_right_ones(shop, method, path, allowed):
    reply = shop.request(method, path)

    reply.refused("method_not_allowed", 405)
    assert set(reply.headers["Allow"].split(", ")) == allowed
