"""Stands between a client and Holdfast, on loopback, to spoil requests and replies."""

import http.client
import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.clock import PATIENCE_SECONDS


@dataclass
class Exchange:
    """One request. A fault is a function that is given it, and answers or does not."""

    handler: BaseHTTPRequestHandler
    path: str
    body: dict | None
    arrived_at: float

    def ask_server(self):
        headers = {"Authorization": self.handler.headers["Authorization"]}
        content = None if self.body is None else json.dumps(self.body)
        with closing(http.client.HTTPConnection(*self.handler.server.target,
                                                timeout=PATIENCE_SECONDS)) as connection:
            connection.request(self.handler.command, self.path, content, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def answer(self, status, content=b"", headers=None):
        self.handler.send_response_only(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.handler.send_header(name, value)
        self.handler.end_headers()
        self.handler.wfile.write(content)

    def pass_on(self):
        self.answer(*self.ask_server())

    def lose_reply(self):
        self.ask_server()
        self.handler.close_connection = True

    def stall_reply(self):
        """The head comes, and then nothing until the client hangs up."""
        status, content = self.ask_server()
        self.answer(status, headers={"Content-Length": len(content)})
        self.handler.rfile.read()
        self.handler.close_connection = True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        exchange = Exchange(self, self.path, json.loads(content or "null"), time.monotonic())
        self.server.exchanges.append(exchange)
        self.server.treat(exchange)

    do_GET = do_POST


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def http_proxy(server, treat):
    """Gives each Exchange to `treat`. The proxy has a `url`, and lists its `exchanges`."""
    with _Proxy(("127.0.0.1", 0), _Handler) as proxy:
        proxy.target, proxy.treat, proxy.exchanges = server.address, treat, []
        proxy.url = "http://%s:%d" % proxy.server_address
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
