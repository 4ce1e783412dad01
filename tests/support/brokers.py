"""RabbitMQ, Redis and ClickHouse for tests. Each starts when first asked for, and is shared."""

import itertools
import os
from contextlib import closing, contextmanager

import pytest

from scripts.brokers import ClickHouse, RabbitMq, Redis

_numbers = itertools.count()


def new_name(prefix="test"):
    """For a queue, a stream or a database, since the servers keep what earlier tests left."""
    return f"{prefix}{next(_numbers)}"


@contextmanager
def amqp_channel(rabbitmq):
    """Publishing on it waits for the confirm."""
    connection = rabbitmq.connect()
    try:
        channel = connection.channel()
        channel.confirm_delivery()
        yield channel
    finally:
        if connection.is_open:
            connection.close()


def take_messages(rabbitmq, queue):
    """Empties the queue, and returns (method, properties, body) for each message."""
    with amqp_channel(rabbitmq) as channel:
        return list(iter(lambda: channel.basic_get(queue, auto_ack=True), (None, None, None)))


def stream_entries(redis, stream):
    """The fields of each entry, oldest first."""
    with closing(redis.connect()) as client:
        return [fields for _, fields in client.xrange(stream)]


def serve(kind, **options):
    if reason := kind.why_unavailable():
        (pytest.fail if os.environ.get("HOLDFAST_REQUIRE_BROKERS") else pytest.skip)(reason)
    with kind(**options) as server:
        yield server


@pytest.fixture(scope="session")
def rabbitmq():
    yield from serve(RabbitMq, tls=True)


@pytest.fixture(scope="session")
def redis():
    yield from serve(Redis, tls=True)


@pytest.fixture(scope="session")
def clickhouse():
    yield from serve(ClickHouse)


@pytest.fixture(autouse=True)
def revived_brokers(request):
    for name in {"rabbitmq", "redis", "clickhouse"} & set(request.fixturenames):
        request.getfixturevalue(name).revive()
