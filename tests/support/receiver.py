"""A webhook's other end, on loopback, and the sink that delivers to it.

A test module gets the fixtures with `pytest_plugins = ["support.receiver"]`.
"""

import base64
import json
import socket
import ssl
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from http.server import BaseHTTPRequestHandler

import pytest

from support.client import path_to
from support.clock import wait_until
from support.shop import ids, new_id, order

SECRET = "whsec_" + base64.b64encode(b"a secret for tests only, no more").decode()

# The longest that Holdfast's delivery loop sleeps, and a little more.
QUIET_SECONDS = 0.3


@dataclass
class Answer:
    status: int
    headers: dict = field(default_factory=dict)
    text: str = ""


HANG_UP = Answer(0)


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    arrived_at: float
    status: int | None = None

    @cached_property
    def payload(self):
        return json.loads(self.body, parse_float=Decimal)

    @property
    def events(self):
        return self.payload if isinstance(self.payload, list) else [self.payload]

    @property
    def subjects(self):
        return [event["subject"] for event in self.events]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError("the sender died")
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.take(Request(self.path, headers, body, time.time()))
        if answer is HANG_UP:
            self.close_connection = True
            return
        text = answer.text.encode()
        self.send_response_only(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    # A followed redirect may come as either.
    do_GET = do_POST


class Receiver:
    """Records each request, and gives it `answer`: a status, an Answer, or a function of the
    request that returns one. It refuses connections until `listen`.
    """

    def __init__(self, certificates=None):
        self.answer = 204
        self.requests = []
        self.accepted = []
        self._released = threading.Event()
        self._tls = None
        if certificates:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(certificates.certificate, certificates.key)
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self.address = "%s:%d" % self._socket.getsockname()
        self.origin = f"{'https' if certificates else 'http'}://{self.address}"
        self.url = f"{self.origin}/hook"

    def listen(self):
        self._socket.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def close(self):
        self.release()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def hang(self, _request=None, status=204):
        """An answer that does not come before `release`."""
        self._released.wait()
        return status

    def release(self):
        self._released.set()

    def reject(self, *subjects, answer=422):
        """Accepts all others."""
        self.answer = lambda request: answer if set(subjects) & set(request.subjects) else 204

    def subjects(self):
        return [event["subject"] for event in self.accepted]

    def requests_for(self, subject):
        return [request for request in self.requests if subject in request.subjects]

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} requests")
        return list(self.requests)

    def wait_for_subjects(self, *subjects):
        wait_until(lambda: set(subjects) <= set(self.subjects()), f"events of {subjects[:5]}")

    def require_in_order(self, events):
        """Waits for them. Repeats aside, nothing else came, and each subject's came in order."""
        wanted = set(ids(events))
        wait_until(lambda: wanted <= set(ids(self.accepted)), "every event to be delivered")
        first_of_each = {event["id"]: event for event in self.accepted}.values()
        assert _by_subject(first_of_each) == _by_subject(events)

    def require_quiet(self):
        count = len(self.requests)
        time.sleep(QUIET_SECONDS)
        assert len(self.requests) == count

    def take(self, request):
        # In this order, so that a test which has seen a request cannot change its answer.
        answer = self.answer
        self.requests.append(request)
        answer = answer(request) if callable(answer) else answer
        answer = Answer(answer) if isinstance(answer, int) else answer
        request.status = answer.status
        if 200 <= answer.status < 300:
            self.accepted.extend(request.events)
        return answer

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._socket.accept(),
                                 daemon=True).start()

    def _serve(self, connection, address):
        with suppress(OSError), connection:
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            with connection:
                _Handler(connection, address, self)


def _by_subject(events):
    groups = defaultdict(list)
    for event in events:
        groups[event["subject"]].append(event)
    return groups


class Sink:
    """One sink, as an admin sees it."""

    def __init__(self, shop, id):
        self.shop = shop
        self.id = id
        self.path = path_to("sinks", id)

    def set(self, **settings):
        return self.shop.post(self.path, settings)

    def do(self, verb, **body):
        return self.shop.post(f"{self.path}/{verb}", body)

    def show(self):
        return self.shop.show("sinks", self.id)

    def wait_for(self, condition=lambda shown: True, **members):
        """Returns the sink once it has these members, and meets the condition."""
        shown = {}

        def is_so():
            shown.update(self.show())
            return members.items() <= shown.items() and condition(shown)

        try:
            wait_until(is_so, members or "a condition")
        except AssertionError as error:
            raise AssertionError(f"{error}: {shown}") from None
        return shown

    def wait_for_attempts(self, *attempts):
        """Until those are the counts of its rejections."""
        return self.wait_for(
            lambda shown: tuple(each["attempts"] for each in shown["rejections"]) == attempts)

    def parked(self, **filters):
        return self.shop.list("/v1/parked", sink=self.id, **filters)

    def alerts(self, kind):
        return [alert for alert in self.shop.list("/v1/alerts", kind=kind)
                if alert["subject"] == self.id]

    def audit(self):
        return self.shop.list("/v1/audit", target=self.id)

    def discard(self):
        """Removes it, whatever state it is in."""
        while self.do("remove").status == 409:
            self.shop.post("/v1/parked/discard",
                           {"ids": ids(self.parked()), "reason": "done"}).expect(200)


def add_webhook(shop, receiver, id=None, **settings):
    """Unless told otherwise, it takes orders' events alone."""
    sink = Sink(shop, id or new_id())
    usual = {"kind": "webhook", "url": receiver.url, "secret": SECRET,
             "events": ["holdfast.order.*"]}
    sink.set(**usual | settings).expect(200, 201)
    return sink


def place(shop, count=1):
    """Places new orders in one commit, and returns their ids. Each raises one event."""
    names = [new_id() for _ in range(count)]
    shop.given_many(order(name, {"MUG": 1}) for name in names)
    return names


def stocked(server):
    server.shop.receive({"MUG": 1_000_000})
    return server.shop


def cursor_now(shop):
    return shop.get("/v1/events", cursor="now").expect(200)["next_cursor"]


def require_wait(next_attempt_at, request, seconds):
    """The wait began between the request's arrival and now, so no delay can upset these bounds."""
    ends_at = datetime.fromisoformat(next_attempt_at).timestamp()
    assert request.arrived_at + seconds - 0.002 <= ends_at <= time.time() + 1.1 * seconds


@pytest.fixture
def new_receiver():
    """Ask for it before a server, so that the server is gone before the ports are free."""
    with ExitStack() as stack:
        def new_receiver(certificates=None, listening=True):
            receiver = Receiver(certificates)
            stack.callback(receiver.close)
            return receiver.listen() if listening else receiver

        yield new_receiver


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()


@pytest.fixture(scope="module")
def shared_shop(module_server):
    return stocked(module_server)


@pytest.fixture
def webhook(receiver, shared_shop):
    """Adds a sink to the module's server for this test alone, by default to `receiver`."""
    with ExitStack() as stack:
        def webhook(to=receiver, **settings):
            sink = add_webhook(shared_shop, to, **settings)
            stack.callback(sink.discard)
            return sink

        yield webhook
