"""Real RabbitMQ, Redis and ClickHouse servers for tests and benchmarks, on loopback."""

from scripts.brokers.clickhouse import ClickHouse, ClickHouseError
from scripts.brokers.rabbitmq import RabbitMq
from scripts.brokers.redis import Redis

__all__ = ["ClickHouse", "ClickHouseError", "RabbitMq", "Redis"]
