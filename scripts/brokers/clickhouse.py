"""Debian's ClickHouse."""

import contextlib
import http.client
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode
from xml.etree import ElementTree

from scripts.brokers.unpacked import UnpackedService
from scripts.databases import process
from scripts.databases.service import HOST, PASSWORD, USER, Settings

DATABASE = "default"


class ClickHouseError(Exception):
    pass


def as_xml(settings: Settings) -> bytes:
    root = ElementTree.Element("yandex")
    for path, value in settings.items():
        element = root
        for name in path.split("/"):
            child = element.find(name)
            element = ElementTree.SubElement(element, name) if child is None else child
        element.text = str(value)
    return bytes(ElementTree.tostring(root))


class ClickHouse(UnpackedService):
    """Speaks plain HTTP alone. `settings` are paths in config.xml, such as `logger/level`."""

    _package = "clickhouse-server"

    @property
    def url(self) -> str:
        return self.url_of(DATABASE)

    def url_of(self, database: str) -> str:
        return f"http://{USER}:{PASSWORD}@{HOST}:{self.port}/{database}"

    def query(self, sql: str, database: str = DATABASE) -> str:
        """Runs one statement, and returns the answer: tab-separated, unless it names a format."""
        parameters = urlencode({"database": database, "wait_end_of_query": 1,
                                "output_format_json_quote_64bit_integers": 0})
        connection = http.client.HTTPConnection(HOST, self.port, process.PATIENCE_SECONDS)
        with contextlib.closing(connection):
            connection.request("POST", f"/?{parameters}", sql.encode(),
                               {"X-ClickHouse-User": USER, "X-ClickHouse-Key": PASSWORD})
            response = connection.getresponse()
            text = response.read().decode()
        if response.status != 200:
            raise ClickHouseError(text)
        return text

    def rows(self, select: str, database: str = DATABASE) -> list[dict[str, Any]]:
        text = self.query(f"{select.rstrip().rstrip(';')}\nFORMAT JSONEachRow", database)
        return [json.loads(line) for line in text.split("\n") if line]

    def version(self) -> str:
        return f"ClickHouse {self.query('SELECT version()').strip()}"

    def create_database(self, name: str) -> None:
        self.query(f"CREATE DATABASE `{name}`")

    def drop_database(self, name: str) -> None:
        self.query(f"DROP DATABASE `{name}`")

    def _prepare(self) -> None:
        assert not self.certificates, "ClickHouse is not set up for TLS"
        self.data.mkdir()

    def _command(self) -> process.Command:
        # The packaged configuration is not read, so there are no other ports and no other hosts.
        user = f"users/{USER}"
        config = self.folder / "config.xml"
        config.write_bytes(as_xml({
            "listen_host": HOST, "http_port": self.port, "path": f"{self.data}/",
            "logger/console": 1, "logger/level": "warning", "timezone": "UTC",
            "mark_cache_size": 2**28, "users_config": config,
            "profiles/default/background_pool_size": 2,
            "profiles/default/background_schedule_pool_size": 1, "quotas/default": "",
            f"{user}/password": PASSWORD, f"{user}/networks/ip": HOST,
            f"{user}/profile": "default", f"{user}/quota": "default", **self.settings}))
        return [self._find("usr/sbin/clickhouse-server"), f"--config-file={config}"]

    def _environment(self) -> Mapping[str, str]:
        return {"LD_LIBRARY_PATH": str(self._find("usr/lib/*-linux-*"))}

    def _answers(self) -> bool:
        try:
            return bool(self.query("SELECT 1"))
        except ConnectionError:
            return False
