"""These tests may ask for a real broker."""

import pytest

from support.brokers import clickhouse, rabbitmq, redis, revived_brokers
from support.queues import queues_on

__all__ = ["clickhouse", "rabbitmq", "redis", "revived_brokers"]


@pytest.fixture(params=["rabbitmq", "redis"])
def queues(request):
    with queues_on(request, request.param) as queues:
        yield queues


@pytest.fixture
def rabbitmq_queues(request):
    with queues_on(request, "rabbitmq") as queues:
        yield queues


@pytest.fixture
def redis_queues(request):
    with queues_on(request, "redis") as queues:
        yield queues
