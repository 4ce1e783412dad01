"""Debian's PostgreSQL."""

import contextlib
import os
import signal
from pathlib import Path
from typing import Any, ClassVar

import psycopg2

from scripts.databases import process
from scripts.databases.server import (ADMIN, ADMIN_PASSWORD, HOST, PASSWORD, USER, DatabaseServer,
                                      Settings)
from scripts.databases.tls import Certificates


def program(name: str) -> Path:
    found = list(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if not found:
        raise RuntimeError("PostgreSQL is missing: ./dev test installs it")
    return max(found, key=lambda path: float(path.parts[-3])).with_name(name)


class Postgres(DatabaseServer):
    scheme = "postgres"
    error = psycopg2.Error
    test_settings: ClassVar[Settings] = {"max_connections": 200}
    bench_settings: ClassVar[Settings] = {
        "shared_buffers": "1GB", "max_wal_size": "2GB", "max_connections": 400}
    # It refuses to run as root.
    _system_user = "nobody" if os.geteuid() == 0 else None
    _quickest_end = signal.SIGQUIT

    def connect(self, database: str | None = None, as_admin: bool = True) -> Any:
        user, password = (ADMIN, ADMIN_PASSWORD) if as_admin else (USER, PASSWORD)
        connection = psycopg2.connect(host=HOST, port=self.port, user=user, password=password,
                                      dbname=database or "postgres", connect_timeout=10)
        connection.autocommit = True
        return connection

    def version(self) -> str:
        return " ".join(self.query("SELECT version()")[0][0].split()[:2])

    def create_database(self, name: str) -> None:
        self.query(f'CREATE DATABASE "{name}" OWNER {USER}')

    def drop_database(self, name: str) -> None:
        self.query(f'DROP DATABASE "{name}" WITH (FORCE)')

    def empty_database(self, name: str) -> None:
        with contextlib.closing(self.connect(name)) as connection:
            cursor = connection.cursor()
            cursor.execute("SELECT relid::regclass FROM pg_stat_user_tables")
            if tables := cursor.fetchall():
                cursor.execute(";".join(f"DELETE FROM {table}" for table, in tables))

    def is_primary(self) -> bool:
        return not self.query("SELECT pg_is_in_recovery()")[0][0]

    def close(self) -> None:
        # A killed server leaves its shared memory behind, until it starts again.
        with contextlib.ExitStack() as stack:
            stack.callback(super().close)
            if not self.running and (self.data / "postmaster.pid").exists():
                self.start()

    def _initialise(self, data: Path) -> None:
        folder = data.parent
        (folder / "password").write_text(ADMIN_PASSWORD)
        (folder / "password").chmod(0o644)
        # As in most real databases, text does not sort by its bytes unless a column says so.
        process.run([program("initdb"), "--pgdata", data, "--username", ADMIN, "--pwfile=password",
                     "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8",
                     "--locale-provider=icu", "--icu-locale=en-US", "--no-sync"],
                    folder, self._system_user)
        process.run([program("postgres"), "--single", "-D", data, "postgres"], folder,
                    self._system_user, f"CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}'\n")

    def _program(self) -> process.Command:
        return [program("postgres"), "-D", self.data]

    def _own_settings(self, certificates: Certificates | None) -> Settings:
        tls: Settings = {} if certificates is None else {
            "ssl": "on", "ssl_cert_file": certificates.certificate,
            "ssl_key_file": certificates.key}
        return {"listen_addresses": HOST, "port": self.port, "unix_socket_directories": "", **tls}
