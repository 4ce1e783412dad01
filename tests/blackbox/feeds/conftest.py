"""These tests may ask for a real broker."""

from support.brokers import clickhouse, rabbitmq, redis, revived_brokers

__all__ = ["clickhouse", "rabbitmq", "redis", "revived_brokers"]
