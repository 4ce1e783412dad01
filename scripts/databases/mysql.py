"""Debian's MariaDB and conda-forge's MySQL."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, ClassVar

import pymysql

from scripts.databases import process
from scripts.databases.server import (ADMIN, ADMIN_PASSWORD, HOST, PASSWORD, USER, DatabaseServer,
                                      Settings)
from scripts.databases.tls import Certificates

MYSQL_PREFIX = Path(__file__).resolve().parents[2] / "build/mysql"
AS_ROOT = ["--user=root"] if os.geteuid() == 0 else []
ACCOUNTS = f"""\
CREATE USER {ADMIN}@'{HOST}' IDENTIFIED BY '{ADMIN_PASSWORD}';
GRANT ALL ON *.* TO {ADMIN}@'{HOST}' WITH GRANT OPTION;
CREATE USER {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}';
"""


class MySqlFamily(DatabaseServer):
    scheme = "mysql"
    error = pymysql.Error
    test_settings: ClassVar[Settings] = {"performance_schema": "OFF", "max_connections": 200}

    def connect(self, database: str | None = None, as_admin: bool = True) -> Any:
        user, password = (ADMIN, ADMIN_PASSWORD) if as_admin else (USER, PASSWORD)
        return pymysql.connect(host=HOST, port=self.port, user=user, password=password,
                               database=database, autocommit=True,
                               read_timeout=process.PATIENCE_SECONDS)

    def version(self) -> str:
        number = self.query("SELECT version()")[0][0]
        return f"{'MariaDB' if 'MariaDB' in number else 'MySQL'} {number.split('-')[0]}"

    def create_database(self, name: str) -> None:
        self.query(f"CREATE DATABASE `{name}`")
        self.query(f"GRANT ALL ON `{name}`.* TO {USER}@'{HOST}'")

    def drop_database(self, name: str) -> None:
        self.query(f"DROP DATABASE `{name}`")

    def empty_database(self, name: str) -> None:
        with contextlib.closing(self.connect(name)) as connection:
            cursor = connection.cursor()
            cursor.execute("SHOW FULL TABLES WHERE Table_type = 'BASE TABLE'")
            connection.begin()
            for table, _ in cursor.fetchall():
                cursor.execute(f"DELETE FROM `{table}`")
            connection.commit()

    def is_primary(self) -> bool:
        return not self.query("SELECT @@read_only")[0][0]

    def _own_settings(self, certificates: Certificates | None) -> Settings:
        tls: Settings = {} if certificates is None else {
            "ssl_ca": certificates.authority, "ssl_cert": certificates.certificate,
            "ssl_key": certificates.key}
        # The socket cannot be turned off. Its path is relative, since a long one is refused.
        return {"datadir": self.data, "tmpdir": self.folder, "socket": "socket", "pid_file": "pid",
                "bind_address": HOST, "port": self.port, "skip_name_resolve": "ON", **tls}


class MariaDb(MySqlFamily):
    bench_settings: ClassVar[Settings] = {
        "innodb_buffer_pool_size": "1G", "innodb_log_file_size": "2G", "max_connections": 400}

    def _initialise(self, data: Path) -> None:
        # The bootstrap runs without the grant tables until they are flushed.
        accounts = data.with_name("accounts.sql")
        accounts.write_text("FLUSH PRIVILEGES;\n" + ACCOUNTS)
        process.run(["mariadb-install-db", "--no-defaults", f"--datadir={data}", "--skip-test-db",
                     "--skip-name-resolve", f"--extra-file={accounts}", f"--tmpdir={data.parent}",
                     *AS_ROOT], data.parent)

    def _program(self) -> process.Command:
        return ["/usr/sbin/mariadbd", "--no-defaults", *AS_ROOT]


class MySql(MySqlFamily):
    bench_settings: ClassVar[Settings] = {
        "innodb_buffer_pool_size": "1G", "innodb_redo_log_capacity": "2G", "max_connections": 400}

    @classmethod
    def why_unavailable(cls) -> str | None:
        if (MYSQL_PREFIX / "bin/mysqld").exists() or shutil.which("micromamba"):
            return None
        return "MySQL is not in build/mysql, and there is no micromamba to install it"

    def _install(self) -> None:
        if reason := self.why_unavailable():
            raise RuntimeError(reason)
        MYSQL_PREFIX.parent.mkdir(exist_ok=True)
        with MYSQL_PREFIX.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Tests may run in several processes.
            if not (MYSQL_PREFIX / "bin/mysqld").exists():
                print(f"Installing conda-forge's mysql-server in {MYSQL_PREFIX}", flush=True)
                subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix",
                                MYSQL_PREFIX, "--channel", "conda-forge", "mysql-server=8.4"],
                               check=True)

    def _initialise(self, data: Path) -> None:
        self._install()
        accounts = data.with_name("accounts.sql")
        accounts.write_text(ACCOUNTS)
        process.run([*self._program(), "--initialize", f"--datadir={data}",
                     f"--init-file={accounts}"], data.parent)
        # So that each copy makes up a server UUID of its own.
        (data / "auto.cnf").unlink()

    def _program(self) -> process.Command:
        return [MYSQL_PREFIX / "bin/mysqld", "--no-defaults", f"--basedir={MYSQL_PREFIX}", *AS_ROOT]

    def _own_settings(self, certificates: Certificates | None) -> Settings:
        # Left to itself, it offers TLS with a certificate of its own making.
        no_tls = {} if certificates else {"tls_version": ""}
        return {**super()._own_settings(certificates), "mysqlx": "OFF", **no_tls}
