"""A JSON client for one shop. It knows HTTP and the API's conventions, and no route."""

import http.client
import itertools
import json
from collections import defaultdict, deque
from contextlib import ExitStack, closing
from dataclasses import dataclass
from decimal import Decimal
from email.message import Message
from functools import cached_property
from urllib.parse import quote, urlencode, urlsplit

TIMEOUT_SECONDS = 60

# What a client sees when the server dies under it.
CONNECTION_LOST = (ConnectionError, http.client.HTTPException)


@dataclass
class Reply:
    status: int
    headers: Message
    content: bytes

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read())

    @cached_property
    def body(self):
        # A float would hide a rounded quantity.
        return json.loads(self.content, parse_float=Decimal)

    def expect(self, *statuses):
        """Returns the body, having checked the status."""
        assert self.status in statuses, f"wanted {statuses}: {self.status} {self.content[:500]}"
        return self.body

    def refused(self, code, status=409):
        """Returns the problem, having checked its code and its form."""
        problem = self.expect(status)
        assert self.headers["Content-Type"] == "application/problem+json"
        assert (problem["status"], problem["code"]) == (status, code), problem
        assert problem["detail"]
        return problem

    def invalid(self, field):
        problem = self.refused("invalid_request", 400)
        assert problem["field"] == field, problem


def path_to(*segments):
    """`path_to("orders", "a/b")` is /v1/orders/a%2Fb."""
    return "/v1/" + "/".join(quote(segment, safe="") for segment in segments)


def encode(body):
    """Bytes pass as they are, so that a test can send what Python would not write."""
    if body is None or isinstance(body, bytes):
        return body
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


class Client:
    """Keeps connections alive, and never retries. Threads may share one.

    Given several URLs, it sends each request to the next in turn.
    """

    def __init__(self, urls, key):
        self._idle = defaultdict(deque)
        self.point_at(urls, key)

    def point_at(self, urls, key):
        self.close()
        self._addresses = itertools.cycle([urlsplit(url).netloc for url in urls])
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def close(self):
        for connections in list(self._idle.values()):
            while connections:
                connections.pop().close()

    def get(self, path, **query):
        return self.request("GET", path, **query)

    def post(self, path, body=None, **query):
        return self.request("POST", path, body, **query)

    def request(self, method, path, body=None, **query):
        query = {name: value for name, value in query.items() if value is not None}
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        address = next(self._addresses)
        try:
            connection = self._idle[address].pop()
        except IndexError:
            connection = self._connect(address)
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            connection.request(method, target, encode(body), self._headers)
            reply = Reply.read(connection.getresponse())
            on_failure.pop_all()
        self._idle[address].append(connection)
        return reply

    def race(self, writes):
        """Posts each (path, body) on its own connection, and returns the replies in that order.

        Every request lacks its last byte until all are under way, so they reach the server closer
        together than threads could bring them.
        """
        with ExitStack() as stack:
            unfinished = []
            for path, body in writes:
                content = encode(body)
                connection = stack.enter_context(closing(self._connect(next(self._addresses))))
                headers = {**self._headers, "Content-Length": len(content)}
                connection.request("POST", path, content[:-1], headers)
                unfinished.append((connection, content[-1:]))
            for connection, last_byte in unfinished:
                connection.send(last_byte)
            return [Reply.read(connection.getresponse()) for connection, _ in unfinished]

    @staticmethod
    def _connect(address):
        return http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS)
