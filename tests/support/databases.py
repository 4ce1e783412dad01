"""Databases for tests, on servers that last as long as the test run."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

from scripts.databases.server import DatabaseServer


@dataclass(frozen=True)
class Database:
    server: DatabaseServer
    name: str

    @property
    def url(self):
        return self.server.url(self.name)

    def query(self, statement, parameters=None):
        return self.server.query(statement, parameters, self.name)


class DatabasePool:
    def __init__(self, server):
        self._server = server
        self._names = (f"shop{number}" for number in itertools.count())
        self._spare = []

    @contextmanager
    def emptied(self):
        """Has no rows, but may have an earlier test's tables, since making them is slow."""
        self._server.revive()
        database = self._spare.pop() if self._spare else self._create()
        self._server.empty_database(database.name)
        yield database
        self._spare.append(database)

    @contextmanager
    def new(self):
        """Has no tables, and is not used again."""
        self._server.revive()
        database = self._create()
        yield database
        self._server.revive()
        self._server.drop_database(database.name)

    def _create(self):
        database = Database(self._server, next(self._names))
        self._server.create_database(database.name)
        return database
