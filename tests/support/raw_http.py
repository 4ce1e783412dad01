"""HTTP byte by byte, for what a well-behaved client library would not send."""

import http.client
import socket

from support.client import TIMEOUT_SECONDS, Reply, encode


class RawConnection:
    def __init__(self, server):
        self.socket = socket.create_connection(server.address, TIMEOUT_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self.socket.makefile("rb")
        self._key = server.key

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.close()

    def close(self):
        self._input.close()
        self.socket.close()

    def head(self, method, target, *headers, version="1.1", key=None):
        lines = [f"{method} {target} HTTP/{version}", "Host: holdfast",
                 f"Authorization: Bearer {key or self._key}", *headers]
        return "\r\n".join([*lines, "", ""]).encode()

    def post(self, write, *headers, **options):
        """The bytes of a whole request."""
        path, content = write[0], encode(write[1])
        length = f"Content-Length: {len(content)}"
        return self.head("POST", path, length, *headers, **options) + content

    def send(self, content):
        self.socket.sendall(content)

    def read_reply(self, has_body=True):
        status_line = self._input.readline()
        if not status_line:
            raise http.client.RemoteDisconnected("closed with no reply")
        assert status_line.startswith(b"HTTP/1."), status_line
        headers = http.client.parse_headers(self._input)
        length = int(headers.get("Content-Length", 0)) if has_body else 0
        content = self._input.read(length)
        if len(content) < length:
            raise http.client.IncompleteRead(content)
        return Reply(int(status_line.split()[1]), headers, content)

    def exchange(self, request):
        self.send(request)
        return self.read_reply()

    def is_closed_by_server(self):
        """Waits for that, or for a further byte."""
        return self._input.read(1) == b""
