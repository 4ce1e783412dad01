"""The ways in which real clients speak HTTP."""

import json
import socket
import subprocess
import urllib.request

import pytest

from support.client import encode
from support.raw_http import RawConnection
from support.server import isolated_environment
from support.shop import action, ids, order

ORDER = order("o", {"MUG": 1})
PATH, CONTENT = ORDER[0], encode(ORDER[1])
LENGTH = f"Content-Length: {len(CONTENT)}"
CHUNKED = "Transfer-Encoding: chunked"

pytestmark = pytest.mark.one_store


@pytest.fixture(autouse=True)
def mugs_are_in_stock(shop):
    shop.receive({"MUG": 1_000})


@pytest.fixture
def client(server):
    with RawConnection(server) as connection:
        yield connection


def chunks(content, size):
    pieces = [content[start:start + size] for start in range(0, len(content), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def test_a_connection_stays_open_through_every_ordinary_refusal(client):
    for request, status in [
        (client.post(ORDER, key="wrong"), 401),
        (client.post((PATH, b"{")), 400),
        (client.post(("/nowhere", CONTENT)), 404),
        (client.head("DELETE", PATH), 405),
        (client.post(order("o", {"MUG": 5_000})), 409),
        (client.post(ORDER), 201),
    ]:
        client.exchange(request).expect(status)

    client.exchange(client.head("GET", PATH, "Connection: close")).expect(200)
    assert client.is_closed_by_server()


# On a database, reads and writes are answered by different threads.
@pytest.mark.stores("embedded", "postgres", "mariadb", "mysql")
def test_pipelined_requests_are_run_and_answered_in_order(client):
    requests = b""
    for number in map(str, range(50)):
        requests += client.post(order(number, {"MUG": 1})) + client.head("GET", "/healthz")
        requests += client.post(action(number, "confirm")) + client.head("GET", "/v1/stock/MUG")
    client.send(requests)

    for number in range(50):
        placed, health, paid, stock = (client.read_reply() for _ in range(4))
        assert placed.expect(201)["id"] == paid.expect(200)["id"] == str(number)
        health.expect(200)
        assert stock.expect(200)["committed"] == number + 1


def test_a_request_may_arrive_one_byte_at_a_time(client):
    for byte in client.post(ORDER):
        client.send(bytes([byte]))

    client.read_reply().expect(201)


@pytest.mark.parametrize("body", [
    chunks(CONTENT, 1),
    chunks(CONTENT.ljust(300_000), 70_000),
    b"%x;note=1\r\n%s\r\n0\r\nChecksum: 1\r\n\r\n" % (len(CONTENT), CONTENT),
], ids=["tiny chunks", "large chunks", "extension and trailer"])
def test_a_body_may_be_chunked(client, body):
    client.exchange(client.head("POST", PATH, CHUNKED) + body).expect(201)
    client.exchange(client.post(ORDER)).expect(200)


def test_a_client_that_expects_100_is_told_to_go_on(client):
    assert client.exchange(client.head("POST", PATH, LENGTH, "Expect: 100-continue")).status == 100
    client.exchange(CONTENT).expect(201)


@pytest.mark.parametrize("key, size, status", [("wrong", 10, 401), (None, 2**24 + 1, 413)])
def test_a_client_that_expects_100_is_refused_before_it_sends_the_body(client, key, size, status):
    head = client.head("POST", PATH, f"Content-Length: {size}", "Expect: 100-continue", key=key)

    client.exchange(head).expect(status)
    assert client.is_closed_by_server()


def test_http_1_0_closes_unless_it_asks_for_keep_alive(client):
    kept = client.exchange(client.post(ORDER, "Connection: keep-alive", version="1.0"))
    assert (kept.status, kept.headers["Connection"]) == (201, "keep-alive")

    client.exchange(client.post(ORDER, version="1.0")).expect(200)
    assert client.is_closed_by_server()


def test_head_gives_the_headers_of_get_and_no_body(client):
    client.send(client.head("HEAD", "/v1/stock/MUG"))
    head = client.read_reply(has_body=False)
    get = client.exchange(client.head("GET", "/v1/stock/MUG"))

    assert (head.status, int(head.headers["Content-Length"])) == (200, len(get.content))
    assert head.headers["Content-Type"] == get.headers["Content-Type"] == "application/json"


def test_old_habits_are_tolerated(server, client):
    client.exchange(client.post((PATH, b"\xef\xbb\xbf" + CONTENT)) + b"\r\n").expect(201)
    client.exchange(client.head("POST", "/v1/orders/o/confirm")).expect(200)
    client.exchange(client.head("GET", f"{server.url}/v1/orders/o")).expect(200)


def test_a_client_that_has_finished_sending_still_gets_its_reply(client):
    client.send(client.post(ORDER))
    client.socket.shutdown(socket.SHUT_WR)

    client.read_reply().expect(201)


def test_a_body_cut_short_is_not_run_even_if_its_json_is_whole(shop, client):
    client.send(client.post((PATH, CONTENT + b" "))[:-1])
    client.socket.shutdown(socket.SHUT_WR)

    assert client.is_closed_by_server()
    assert shop.list(PATH) == []


@pytest.mark.parametrize("headers, body", [
    (["Content-Length: many"], CONTENT),
    (["Content-Length: -1"], CONTENT),
    ([LENGTH, "Content-Length: 1"], CONTENT),
    ([LENGTH, CHUNKED], chunks(CONTENT, 9)),
    ([CHUNKED, LENGTH], chunks(CONTENT, 9)),
    ([CHUNKED], b"zz\r\n" + CONTENT),
    (["Transfer-Encoding: gzip"], CONTENT),
    ([LENGTH, "Content-Encoding: gzip"], CONTENT),
    ([LENGTH, "no colon"], CONTENT),
], ids=lambda value: ", ".join(value) if isinstance(value, list) else "")
def test_a_request_with_doubtful_framing_is_refused_and_ends_the_connection(
        shop, client, headers, body):
    client.exchange(client.head("POST", PATH, *headers) + body).refused("invalid_request", 400)

    assert client.is_closed_by_server()
    assert shop.list(PATH) == []


@pytest.mark.parametrize("size, status", [(32_768, 200), (32_769, 400), (1_000_000, 400)])
@pytest.mark.parametrize("padded", ["header", "target"])
def test_the_request_line_and_headers_may_fill_32_kib(client, padded, size, status):
    def head(padding):
        if padded == "header":
            return client.head("GET", "/v1/stock", "Cookie: x" + "x" * padding)
        return client.head("GET", "/v1/stock?" + "&" * padding)

    client.exchange(head(size - len(head(0)))).expect(status)


def test_a_chunked_body_has_the_same_limit_as_any_other(client):
    def request(size):
        return client.head("POST", PATH, CHUNKED) + chunks(CONTENT.ljust(size), 2**16)

    client.exchange(request(2**24)).expect(201)
    client.exchange(request(2**24 + 1)).refused("too_large", 413)


@pytest.mark.parametrize("options, content", [
    ([], CONTENT),
    ([], CONTENT.ljust(2**21)),
    (["--http1.0"], CONTENT),
    (["--http2", "--compressed"], CONTENT),
    (["--header", CHUNKED], CONTENT),
], ids=["plain", "large", "HTTP 1.0", "offering HTTP 2", "chunked"])
def test_curl_needs_only_the_key(server, options, content):
    command = ["curl", "--silent", "--fail-with-body", "--oauth2-bearer", server.key, *options,
               "--data-binary", "@-", server.url + PATH]
    output = subprocess.run(command, input=content, capture_output=True, check=True, timeout=30,
                            env=isolated_environment(server.folder)).stdout

    assert json.loads(output)["state"] == "reserved"


def test_urllib_needs_only_the_key(server, shop):
    without_proxies = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(server.url + PATH, CONTENT,
                                     {"Authorization": f"Bearer {server.key}"})
    with without_proxies.open(request, timeout=30) as response:
        assert response.status == 201
    assert ids(shop.list(PATH)) == ["o"]
