"""What every kind of database server can do."""

import contextlib
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from scripts.databases import folders, process
from scripts.databases.tls import Certificates, make_certificates

HOST = "127.0.0.1"
# Holdfast's account, which owns the databases made for it and has no other rights.
USER, PASSWORD = "holdfast", secrets.token_hex(12)
ADMIN, ADMIN_PASSWORD = "admin", secrets.token_hex(12)

Settings = Mapping[str, str | int | Path]
Row = tuple[Any, ...]
AnyServer = TypeVar("AnyServer", bound="DatabaseServer")

_templates: dict[type, tempfile.TemporaryDirectory[str]] = {}


def url_of(scheme: str, ports: Sequence[int], database: str) -> str:
    hosts = ",".join(f"{HOST}:{port}" for port in ports)
    return f"{scheme}://{USER}:{PASSWORD}@{hosts}/{database}"


class DatabaseServer(ABC):
    """Runs from entering to leaving, when its data is removed.

    It has its maker's defaults but for `settings`, which may be changed between starts. With `tls`
    it offers TLS, and without, it does not. Its folder is made in `place`, by default in memory.
    """

    scheme: ClassVar[str]
    # The driver's base class of errors.
    error: ClassVar[type[Exception]]
    test_settings: ClassVar[Settings]
    bench_settings: ClassVar[Settings]
    _system_user: ClassVar[str | None] = None
    _quickest_end: ClassVar[signal.Signals] = signal.SIGKILL

    def __init__(self, settings: Settings | None = None, tls: bool = False,
                 place: Path | None = None) -> None:
        self.settings = dict(settings or {})
        self._process: subprocess.Popen[bytes] | None = None
        with contextlib.ExitStack() as stack:
            self.port = self._reserve_port(stack.enter_context(socket.socket()))
            self.folder = Path(stack.enter_context(
                folders.new_folder(place or folders.fastest_place(), self._system_user)))
            self.data = self.folder / "data"
            self.log_file = self.folder / "log"
            shutil.copytree(self._template(), self.data)
            self.certificates = make_certificates(self.folder) if tls else None
            folders.hand_over(self.folder, self._system_user)
            self._resources = stack.pop_all()

    def __enter__(self: AnyServer) -> AnyServer:
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @classmethod
    def why_unavailable(cls) -> str | None:
        """The reason, for a server that `./dev` cannot install everywhere."""
        return None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def url(self, database: str) -> str:
        return url_of(self.scheme, [self.port], database)

    def start(self) -> None:
        """Returns once it answers. Every start has the same port and data."""
        assert not self.running
        settings = {**self._own_settings(self.certificates), **self.settings}
        command = [*self._program(), *(f"--{name}={value}" for name, value in settings.items())]
        self._process = process.spawn(command, self.log_file, self._system_user, self._quickest_end)
        process.wait_until(lambda: not self.running or self._answers(), "the database to start")
        if not self.running:
            raise RuntimeError(f"the database did not start: {self.log_file.read_text()}")

    def kill(self) -> None:
        """As kill -9 of all its processes."""
        children = self._signal(signal.SIGKILL)
        process.wait_until(lambda: not self.running and all(map(process.has_ended, children)),
                           "the database to die")

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        with self._resources:
            if self._process and self.running:
                self.resume()
                self._process.send_signal(self._quickest_end)
                self._process.wait(process.PATIENCE_SECONDS)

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

    def _template(self) -> Path:
        """Initialising takes seconds, so each kind of server does it once."""
        if type(self) not in _templates:
            folder = folders.new_folder(folders.fastest_place(), self._system_user)
            self._initialise(Path(folder.name) / "data")
            _templates[type(self)] = folder
        return Path(_templates[type(self)].name) / "data"

    @staticmethod
    def _reserve_port(holder: socket.socket) -> int:
        # Bound but not listening: the server can share the port, and while it is down,
        # connections are refused and the kernel gives the port to no one else.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return int(holder.getsockname()[1])

    def _answers(self) -> bool:
        try:
            return bool(self.query("SELECT 1"))
        except self.error:
            return False

    def _signal(self, signal_number: signal.Signals) -> list[int]:
        assert self._process and self.running, "the database is not running"
        return process.signal_family(self._process.pid, signal_number)
