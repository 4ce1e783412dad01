"""RabbitMQ and Redis behind one face, as the systems on either side of Holdfast use them."""

import json
from contextlib import closing, suppress
from decimal import Decimal

import pika
import redis

from support.brokers import new_name
from support.client import encode
from support.clock import wait_until

# What a client sees when the broker dies under it.
BROKER_LOST = (pika.exceptions.AMQPError, redis.ConnectionError)


def decode(text):
    return json.loads(text, parse_float=Decimal)


class Queues:
    """Names of its own, on a shared `server`. What it has read from them, it remembers."""

    def __init__(self, server):
        self.server = server
        name = new_name()
        self.commands, self.results, self.events = (
            f"{name}.{part}" for part in ("commands", "results", "events"))
        self.dead = f"{self.commands}.dead"

    def consumer(self, **settings):
        """A table for the configuration file. `None` leaves a key out."""
        return {"kind": self.kind, "url": self.server.url, "role": "operator",
                "queue": self.commands, "results": self.results, **settings}

    def send(self, *writes, **labelled_writes):
        """A keyword is its message's id. Returns once the broker has stored them."""
        labelled = [*({} for _ in writes), *({"id": id} for id in labelled_writes)]
        self.send_messages([
            {"path": path, "body": body, **label}
            for (path, body), label in zip([*writes, *labelled_writes.values()], labelled)])

    def await_durability(self):
        """Until the queues that exist would outlast a kill of the broker."""

    def await_results(self, count):
        wait_until(lambda: len(self.read_results()) >= count, f"{count} results")
        return self.read_results()

    def await_statuses(self, count):
        """In the order of their arrival, as (the message's id, status)."""
        return [(result["id"], result["status"]) for result in self.await_results(count)]

    def await_errors(self, count):
        """Those of the dead letters."""
        wait_until(lambda: len(self.read_errors()) >= count, f"{count} dead letters")
        return self.read_errors()

    def await_events(self, events):
        """Returns all that has arrived, once that includes each of these."""
        wanted = {event["id"] for event in events}
        wait_until(lambda: wanted <= {event["id"] for event in self.read_events()}, "the events")
        return self.read_events()


class RabbitMqQueues(Queues):
    kind = "rabbitmq"

    def __init__(self, server):
        super().__init__(server)
        self._channel = None
        self._taken = {}

    @property
    def channel(self):
        """What is published on it goes at `tx_commit`, which is much quicker than confirms."""
        if self._channel is None or not self._channel.is_open:
            self.disconnect()
            self._channel = self.server.connect().channel()
            self._channel.tx_select()
        return self._channel

    def disconnect(self):
        if self._channel is not None:
            with suppress(*BROKER_LOST):
                self._channel.connection.close()
        self._channel = None

    def close(self):
        """Deletes its queues, each of which would slow the broker's next start."""
        self.server.revive()
        self.disconnect()
        for queue in {self.commands, self.results, self.dead, self.events}:
            self.delete(queue)
        self.disconnect()

    def sink(self, **settings):
        self.bind()
        return {"kind": self.kind, "url": self.server.url, "exchange": self.events, **settings}

    def bind(self, pattern="#", **arguments):
        self.channel.exchange_declare(self.events, "topic", durable=True)
        self.channel.queue_declare(self.events, durable=True, arguments=arguments)
        self.channel.queue_bind(self.events, self.events, pattern)

    def delete(self, queue):
        self.channel.queue_delete(queue)

    def exists(self, queue):
        with suppress(pika.exceptions.ChannelClosedByBroker):
            return bool(self.channel.queue_declare(queue, passive=True))
        return False

    def await_durability(self):
        # RabbitMQ logs declarations in order, but may answer before the latest is written.
        marker = f"{self.events}.marker"
        self.channel.exchange_declare(marker, durable=True)

        def is_written():
            with suppress(FileNotFoundError):  # The log is folded into the tables now and then.
                return any(marker.encode() in file.read_bytes()
                           for pattern in ("*/*.LOG", "*/*.DC?")
                           for file in self.server.data.glob(pattern))

        wait_until(is_written, "RabbitMQ to write its declarations")

    def send_messages(self, messages, **properties):
        if not self.exists(self.commands):
            self.channel.queue_declare(self.commands, durable=True)
        for message in messages:
            self.channel.basic_publish("", self.commands, encode(message),
                                       pika.BasicProperties(delivery_mode=2, **properties))
        self.channel.tx_commit()

    def read(self, queue):
        """(method, properties, body) for each message so far."""
        taken = self._taken.setdefault(queue, [])
        with suppress(pika.exceptions.ChannelClosedByBroker):  # It is not made yet.
            taken += iter(lambda: self.channel.basic_get(queue, auto_ack=True), (None, None, None))
        return taken

    def read_events(self):
        return [decode(body) for _, _, body in self.read(self.events)]

    def read_results(self):
        return [decode(body) for _, _, body in self.read(self.results)]

    def read_errors(self):
        return [decode(properties.headers["x-holdfast-error"])
                for _, properties, _ in self.read(self.dead)]

    def unsettled_count(self):
        """Only once no consumer runs, since the broker does not count what one holds."""
        def state():
            return self.channel.queue_declare(self.commands, passive=True).method

        wait_until(lambda: state().consumer_count == 0, "the broker to miss its consumer")
        return state().message_count


class RedisQueues(Queues):
    kind = "redis"

    def __init__(self, server):
        super().__init__(server)
        self.client = server.connect()

    def disconnect(self):
        self.client.connection_pool.disconnect()

    close = disconnect

    def sink(self, **settings):
        return {"kind": self.kind, "url": self.server.url, "stream": self.events, **settings}

    def delete(self, stream):
        self.client.delete(stream)

    def exists(self, stream):
        return bool(self.client.exists(stream))

    def send_messages(self, messages):
        pipeline = self.client.pipeline()
        for message in messages:
            pipeline.xadd(self.commands, {name: encode(value) if name == "body" else value
                                          for name, value in message.items()})
        return pipeline.execute()

    def read(self, stream):
        """The fields of each entry."""
        return [fields for _, fields in self.client.xrange(stream)]

    def read_events(self):
        return [decode(fields["event"]) for fields in self.read(self.events)]

    def read_results(self):
        return [{"id": fields["id"] or None, "path": fields["path"] or None,
                 "status": int(fields["status"]), "body": decode(fields["body"])}
                for fields in self.read(self.results)]

    def read_errors(self):
        return [decode(fields["error"]) for fields in self.read(self.dead)]

    def unsettled_count(self):
        (group,) = self.client.xinfo_groups(self.commands)
        unread = self.client.xrange(self.commands, f"({group['last-delivered-id']}")
        return group["pending"] + len(unread)


def queues_on(request, kind):
    kinds = {"rabbitmq": RabbitMqQueues, "redis": RedisQueues}
    server = request.getfixturevalue(kind)
    server.revive()
    return closing(kinds[kind](server))


def write_config(path, **sections):
    """`write_config(path, sinks={"erp": {...}})` writes the table [sinks.erp]."""
    lines = []
    for section, tables in sections.items():
        for name, table in tables.items():
            lines.append(f"[{section}.{name}]")
            lines += (f"{key} = {json.dumps(value)}" for key, value in table.items()
                      if value is not None)
    path.write_text("\n".join(lines) + "\n")
    return path
