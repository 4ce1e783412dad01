"""Real database servers for tests and benchmarks, on loopback and in temporary folders."""

from scripts.databases.mysql import MariaDb, MySql
from scripts.databases.postgres import Postgres
from scripts.databases.server import DatabaseServer

SERVERS: dict[str, type[DatabaseServer]] = {
    "postgres": Postgres, "mariadb": MariaDb, "mysql": MySql}
