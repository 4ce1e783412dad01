"""Stands between Holdfast and a database, to count round trips and to spoil a commit. No TLS."""

import re
import socket
import threading
from collections import deque
from contextlib import suppress

from scripts.databases.server import HOST, url_of
from support.clock import PATIENCE_SECONDS

ENDS_IN_COMMIT = re.compile(rb"\bCOMMIT[\s;\0]*\Z")


def read_exactly(stream, size):
    content = stream.read(size)
    if len(content) < size:
        raise EOFError
    return content


def read_postgres_message(stream):
    # A type, then a length that counts itself. Those that open a connection have no type.
    head = read_exactly(stream, 1)
    head += read_exactly(stream, 3 if head == b"\0" else 4)
    return head + read_exactly(stream, int.from_bytes(head[-4:], "big") - 4)


def read_mysql_message(stream):
    head = read_exactly(stream, 4)
    size = int.from_bytes(head[:3], "little")
    packet = head + read_exactly(stream, size)
    return packet + read_mysql_message(stream) if size == 0xFFFFFF else packet


# How to read a client's message, and the message with which a client says goodbye.
PROTOCOLS = {"postgres": (read_postgres_message, b"X\0\0\0\4"),
             "mysql": (read_mysql_message, b"\1\0\0\0\1")}


class Fault:
    """Strikes once, at the next message that ends in COMMIT."""

    def __init__(self, kind):
        self.kind = kind
        self.struck = threading.Event()
        self.released = threading.Event()

    def wait(self):
        assert self.struck.wait(PATIENCE_SECONDS), "gave up waiting for a COMMIT"

    def release(self):
        self.released.set()


class Link:
    """One client's connection, and its connection to the server."""

    def __init__(self, client, server):
        self.client, self.server = client, server
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.is_clients_turn = True
        self.drops_replies = False
        self.is_cut = False
        self.replies = threading.Thread(target=self._pass_replies, daemon=True)

    def cut(self):
        self.is_cut = True
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self):
        with suppress(OSError):
            while content := self.server.recv(65_536):
                self.is_clients_turn = True
                if not self.drops_replies:
                    self.client.sendall(content)
        self.cut()


class Proxy:
    """Listens from entering to leaving. `round_trips` is over all connections, logins included."""

    def __init__(self, database_server):
        self.round_trips = 0
        self._target = database_server
        self._read_message, self._goodbye = PROTOCOLS[database_server.scheme]
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._lock = threading.Lock()
        self._links = set()
        self._armed = deque()
        self._faults = []

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *_error):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut_all()
        for fault in self._faults:
            fault.release()

    def url(self, database):
        return url_of(self._target.scheme, [self.port], database)

    def drop_commit(self):
        """The server gets none of that message, and both sides are cut."""
        return self._arm("drop")

    def drop_commit_reply(self):
        """The server runs all of that message, and the client is cut with none of the reply."""
        return self._arm("drop_reply")

    def hold_commit(self):
        """The server gets that message only on `release`."""
        return self._arm("hold")

    def cut_all(self):
        """New connections are still accepted."""
        with self._lock:
            for link in self._links:
                link.cut()

    def _arm(self, kind):
        fault = Fault(kind)
        self._faults.append(fault)
        self._armed.append(fault)
        return fault

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with (suppress(OSError), client, client.makefile("rb") as stream,
              socket.create_connection((HOST, self._target.port)) as server):
            link = Link(client, server)
            with self._lock:
                self._links.add(link)
            link.replies.start()
            with suppress(OSError, EOFError):
                while self._pass_on(link, self._read_message(stream)):
                    pass
            link.cut()
            link.replies.join()
            with self._lock:
                self._links.remove(link)

    def _pass_on(self, link, message):
        """Returns whether the link lives on."""
        with self._lock:
            self.round_trips += link.is_clients_turn
            link.is_clients_turn = False
            # A message that was read just before a cut goes nowhere, and must not use up a fault.
            is_due = self._armed and not link.is_cut and ENDS_IN_COMMIT.search(message[-64:])
            fault = self._armed.popleft() if is_due else None
        if fault is None:
            link.server.sendall(message)
            return True
        if fault.kind == "hold":
            fault.struck.set()
            fault.released.wait()
            link.server.sendall(message)
            return True
        if fault.kind == "drop_reply":
            # The server hangs up once it has answered, which marks the end of a reply of any shape.
            link.drops_replies = True
            link.server.sendall(message + self._goodbye)
            link.replies.join()
        link.cut()
        fault.struck.set()
        return False
