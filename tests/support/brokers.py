"""RabbitMQ, Redis and ClickHouse for tests. Each starts when first asked for, and is shared."""

import itertools
import os
from collections import defaultdict

import pytest

from scripts.brokers import ClickHouse, RabbitMq, Redis
from scripts.databases.service import PASSWORD
from support.client import path_to
from support.clock import wait_until
from support.shop import setting

WRONG_PASSWORD = "not-the-password"
AWKWARD_NAME = "杯子 'a' \"b\" \\N \\t,[é]%s?😀\\"
AWKWARD_TEXT = f"{AWKWARD_NAME}\ttab\nline\r\n\\\n'); --"

_numbers = itertools.count()


def new_name(prefix="test"):
    """For a queue, a stream or a database, since the servers keep what earlier tests left."""
    return f"{prefix}{next(_numbers)}"


def with_wrong_password(url):
    return url.replace(PASSWORD, WRONG_PASSWORD)


def add_sink(shop, settings, name="out"):
    return shop.given(setting("sinks", name, **settings))


def control_sink(shop, verb, name="out", **body):
    return shop.post(path_to("sinks", name, verb), body).expect(200)


def await_sink(shop, name="out", **members):
    """Returns the sink once it shows these members."""
    sink = {}

    def shows_them():
        sink.update(shop.show("sinks", name))
        return members.items() <= sink.items()

    try:
        wait_until(shows_them, members)
    except AssertionError as error:
        raise AssertionError(f"{sink}: {error}") from None
    return sink


def require_no_password(server):
    shown = server.log_text() + "".join(
        server.shop.get(path).content.decode()
        for path in ("/v1/sinks", "/v1/audit", "/v1/alerts", "/v1/events", "/metrics"))
    assert PASSWORD not in shown and WRONG_PASSWORD not in shown


def require_all_in_order(arrivals, events):
    """Repeats aside, each subject's events arrived as the feed has them."""
    def by_subject(events):
        subjects = defaultdict(dict)
        for event in events:
            assert subjects[event["subject"]].setdefault(event["id"], event) == event
        return {subject: list(firsts.values()) for subject, firsts in subjects.items()}

    assert by_subject(arrivals) == by_subject(events)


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
