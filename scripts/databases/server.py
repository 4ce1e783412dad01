"""What every kind of database server can do."""

import contextlib
import secrets
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from scripts.databases import folders, process
from scripts.databases.service import HOST, PASSWORD, USER, Service, Settings
from scripts.databases.tls import Certificates

__all__ = ["ADMIN", "ADMIN_PASSWORD", "HOST", "PASSWORD", "USER", "DatabaseServer", "Row",
           "Settings", "url_of"]

# USER owns the databases made for it, and has no other rights.
ADMIN, ADMIN_PASSWORD = "admin", secrets.token_hex(12)

Row = tuple[Any, ...]

_templates: dict[type, tempfile.TemporaryDirectory[str]] = {}


def url_of(scheme: str, ports: Sequence[int], database: str) -> str:
    hosts = ",".join(f"{HOST}:{port}" for port in ports)
    return f"{scheme}://{USER}:{PASSWORD}@{hosts}/{database}"


class DatabaseServer(Service):
    """Has its maker's defaults but for `settings`."""

    scheme: ClassVar[str]
    # The driver's base class of errors.
    error: ClassVar[type[Exception]]
    test_settings: ClassVar[Settings]
    bench_settings: ClassVar[Settings]

    def url(self, database: str) -> str:
        return url_of(self.scheme, [self.port], database)

    def query(self, statement: str, parameters: Sequence[object] | None = None,
              database: str | None = None) -> list[Row]:
        """Runs one statement as the admin. Each parameter takes the place of a `%s`."""
        with contextlib.closing(self.connect(database)) as connection:
            cursor = connection.cursor()
            cursor.execute(statement, parameters)
            return list(cursor.fetchall()) if cursor.description else []

    @abstractmethod
    def connect(self, database: str | None = None, as_admin: bool = True) -> Any:
        """A DB-API connection that commits each statement, for the caller to close."""

    @abstractmethod
    def version(self) -> str:
        """The product's name and number."""

    @abstractmethod
    def create_database(self, name: str) -> None: ...

    @abstractmethod
    def drop_database(self, name: str) -> None: ...

    @abstractmethod
    def empty_database(self, name: str) -> None:
        """Deletes every row, which is much quicker than making the tables again."""

    @abstractmethod
    def is_primary(self) -> bool: ...

    @abstractmethod
    def _initialise(self, data: Path) -> None:
        """Makes a data folder with the two accounts."""

    @abstractmethod
    def _program(self) -> process.Command: ...

    @abstractmethod
    def _own_settings(self, certificates: Certificates | None) -> Settings: ...

    def _prepare(self) -> None:
        shutil.copytree(self._template(), self.data)

    def _command(self) -> process.Command:
        settings = {**self._own_settings(self.certificates), **self.settings}
        return [*self._program(), *(f"--{name}={value}" for name, value in settings.items())]

    def _template(self) -> Path:
        """Initialising takes seconds, so each kind of server does it once."""
        if type(self) not in _templates:
            folder = folders.new_folder(folders.fastest_place(), self._system_user)
            self._initialise(Path(folder.name) / "data")
            _templates[type(self)] = folder
        return Path(_templates[type(self)].name) / "data"

    def _answers(self) -> bool:
        try:
            return bool(self.query("SELECT 1"))
        except self.error:
            return False
