"""Too many clients, or clients that are too slow: each is told so, and the rest are served."""

import select
import time
from contextlib import ExitStack

import pytest

from support.client import encode
from support.clock import wait_until
from support.raw_http import RawConnection
from support.shop import action, adjustment, ids, order, statuses

ORDER = order("o", {"MUG": 1})


def require_retry_advice(reply):
    reply.refused("unavailable", 503)
    assert int(reply.headers["Retry-After"]) >= 1


def test_a_full_queue_answers_503_and_sending_again_sells_each_unit_once(deployment):
    shop = deployment.start(max_queue=1).shop
    shop.receive({"MUG": 1_000})
    unanswered, turned_away = [order(number, {"MUG": 1}) for number in range(200)], 0
    while unanswered:
        replies = shop.race(unanswered)
        assert statuses(replies)[201] > 0
        for reply in replies:
            if reply.status != 201:
                require_retry_advice(reply)
        unanswered = [write for write, reply in zip(unanswered, replies) if reply.status == 503]
        turned_away += len(unanswered)

    assert turned_away > 0
    assert sorted(map(int, ids(shop.list("/v1/orders")))) == list(range(200))
    assert shop.available("MUG") == 800


@pytest.mark.one_store
def test_one_connection_too_many_gets_503_until_another_leaves(deployment):
    server = deployment.start(max_connections=3)
    with ExitStack() as stack:
        clients = [stack.enter_context(RawConnection(server)) for _ in range(3)]
        for client in clients:
            client.exchange(client.head("GET", "/v1/stock")).expect(200)

        require_retry_advice(server.shop.get("/v1/stock"))
        clients[0].exchange(clients[0].head("GET", "/v1/stock")).expect(200)
        clients[1].close()
        wait_until(lambda: server.shop.get("/v1/stock").status == 200, "room for a connection")


@pytest.mark.one_store
def test_an_idle_connection_is_closed_without_a_word_and_a_busy_one_is_not(deployment):
    server = deployment.start(idle_timeout=1)
    with RawConnection(server) as idle, RawConnection(server) as busy:
        for _ in range(10):
            busy.exchange(busy.head("GET", "/healthz")).expect(200)
            time.sleep(0.2)

        assert idle.is_closed_by_server()


@pytest.mark.one_store
@pytest.mark.parametrize("sent_bytes", [10, -1], ids=["in the head", "in the body"])
def test_a_request_that_stalls_gets_408(deployment, sent_bytes):
    server = deployment.start(transfer_timeout=1)
    with RawConnection(server) as client:
        client.exchange(client.post(ORDER)[:sent_bytes]).refused("request_timeout", 408)
        assert client.is_closed_by_server()


@pytest.mark.one_store
def test_a_trickle_of_bytes_does_not_keep_a_request_alive(deployment):
    server = deployment.start(transfer_timeout=1)
    with RawConnection(server) as client:
        for byte in client.post(ORDER)[:100]:
            client.send(bytes([byte]))
            if select.select([client.socket], [], [], 0.1)[0]:
                break
        else:
            pytest.fail("the server put up with it for ten seconds")
        client.read_reply().refused("request_timeout", 408)


@pytest.mark.one_store
def test_a_large_upload_may_outlast_the_timeout_while_it_keeps_moving(deployment):
    server = deployment.start(transfer_timeout=1)
    server.shop.receive({"MUG": 1})
    with RawConnection(server) as client:
        request = client.post((ORDER[0], encode(ORDER[1]).ljust(500_000)))
        for start in range(0, len(request), 25_000):
            client.send(request[start:start + 25_000])
            time.sleep(0.1)

        client.read_reply().expect(201)


@pytest.mark.one_store
def test_stalled_uploads_do_not_keep_orders_out(deployment):
    server = deployment.start(threads=1, transfer_timeout=600)
    server.shop.receive({"MUG": 1})
    with ExitStack() as stack:
        answers = []
        for _ in range(30):
            client = stack.enter_context(RawConnection(server))
            answers.append(client.exchange(client.head(
                "POST", "/v1/batch", f"Content-Length: {2**24}", "Expect: 100-continue")))

        assert answers[0].status == 100
        require_retry_advice(answers[-1])
        server.shop.send(ORDER).expect(201)


def test_a_client_that_never_reads_its_replies_is_dropped(deployment):
    server = deployment.start(max_connections=1, transfer_timeout=1, idle_timeout=600)
    basket = {f"{number:0>128}": 1 for number in range(1_000)}
    with RawConnection(server) as client:
        client.exchange(client.post(adjustment("a", basket))).expect(201)
        client.exchange(client.post(order("o", basket))).expect(201)
        client.send(client.post(action("o", "confirm")) * 200)

        wait_until(lambda: server.shop.get("/v1/stock").status == 200, "its place to come free")
