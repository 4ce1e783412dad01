"""A real target for each kind of sink, new for each run."""

import contextlib
import http.server
import subprocess
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.holdfast import PLENTY
from bench.process import BUILD, running
from scripts.brokers import ClickHouse, RabbitMq, Redis
from scripts.databases import SERVERS

SECRET = "whsec_" + "A" * 32
ORDER_EVENTS = ["holdfast.order.*"]


@dataclass(frozen=True)
class Target:
    settings: dict[str, object]
    orders_arrived: Callable[[], int] | None = None


@contextlib.contextmanager
def webhook(batch_size: int = 1) -> Iterator[Target]:
    with running([BUILD / "bare_http", "200"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield Target({"kind": "webhook", "url": process.stdout.readline().strip(),
                      "secret": SECRET, "batch_size": batch_size})


@contextlib.contextmanager
def counting_webhook() -> Iterator[Target]:
    bodies = []

    class Receiver(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Target({"kind": "webhook", "url": f"http://127.0.0.1:{server.server_port}",
                          "secret": SECRET, "events": ORDER_EVENTS}, lambda: len(bodies))
        finally:
            server.shutdown()


@contextlib.contextmanager
def rabbitmq() -> Iterator[Target]:
    with RabbitMq(place=BUILD) as server:
        channel = server.connect().channel()
        channel.exchange_declare("holdfast.events", "topic", durable=True)
        channel.queue_declare("events", durable=True)
        channel.queue_bind("events", "holdfast.events", "#")
        yield Target({"kind": "rabbitmq", "url": server.url, "events": ORDER_EVENTS},
                     lambda: int(channel.queue_declare("events", True).method.message_count))


@contextlib.contextmanager
def redis() -> Iterator[Target]:
    with (Redis({"auto-aof-rewrite-percentage": 0}, place=BUILD) as server,
          contextlib.closing(server.connect()) as client):
        yield Target({"kind": "redis", "url": server.url, "events": ORDER_EVENTS},
                     lambda: client.xlen("holdfast:events"))


@contextlib.contextmanager
def clickhouse() -> Iterator[Target]:
    with ClickHouse(place=BUILD) as server:
        yield Target({"kind": "clickhouse", "url": server.url}, lambda: int(
            server.query("SELECT count() FROM holdfast_movements WHERE kind = 'reserve'")))


@contextlib.contextmanager
def mirror() -> Iterator[Target]:
    kind = SERVERS["mariadb"]
    with kind(kind.bench_settings, place=BUILD) as server:
        server.create_database("legacy")
        with contextlib.closing(server.connect("legacy")) as connection:
            cursor = connection.cursor()
            cursor.execute("CREATE TABLE t_stock (sku_id varchar(64) PRIMARY KEY, stock int)")

            def units_gone() -> int:
                cursor.execute("SELECT MIN(stock) FROM t_stock")
                return PLENTY - int(cursor.fetchone()[0] or PLENTY)

            yield Target({"kind": "mirror", "url": server.url("legacy")}, units_gone)
