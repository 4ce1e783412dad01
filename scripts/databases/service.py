"""The life of any server process: a database's or a broker's."""

import contextlib
import secrets
import signal
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, TypeVar

from scripts.databases import folders, process
from scripts.databases.tls import make_certificates

HOST = "127.0.0.1"
# Holdfast's account.
USER, PASSWORD = "holdfast", secrets.token_hex(12)

Settings = Mapping[str, str | int | Path]
AnyService = TypeVar("AnyService", bound="Service")


class Service(ABC):
    """Runs from entering to leaving, when its data is removed.

    Its `settings` may be changed between starts. With `tls` it offers TLS, and without, it does
    not. Its folder is made in `place`, by default in memory.
    """

    _system_user: ClassVar[str | None] = None
    _quickest_end: ClassVar[signal.Signals] = signal.SIGKILL

    def __init__(self, settings: Settings | None = None, tls: bool = False,
                 place: Path | None = None) -> None:
        self.settings = dict(settings or {})
        self._process: subprocess.Popen[bytes] | None = None
        with contextlib.ExitStack() as self._resources:
            self.port = self._reserve_port()
            self.folder = Path(self._resources.enter_context(
                folders.new_folder(place or folders.fastest_place(), self._system_user)))
            self.data = self.folder / "data"
            self.log_file = self.folder / "log"
            self.certificates = make_certificates(self.folder) if tls else None
            self._prepare()
            folders.hand_over(self.folder, self._system_user)
            self._resources = self._resources.pop_all()

    def __enter__(self: AnyService) -> AnyService:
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

    @property
    def pid(self) -> int:
        assert self._process and self.running, f"{type(self).__name__} is not running"
        return self._process.pid

    def start(self) -> None:
        """Returns once it answers. Every start has the same port and data."""
        assert not self.running
        name = type(self).__name__
        self._process = process.spawn(self._command(), self.log_file, self._system_user,
                                      self._quickest_end, self._environment())
        process.wait_until(lambda: not self.running or self._answers(), f"{name} to start")
        if not self.running:
            raise RuntimeError(f"{name} did not start: {self.log_file.read_text()}")

    def stop(self) -> None:
        """Asks it to shut down in good order, and waits."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """As kill -9 of all its processes."""
        self._wait_for_end(process.signal_family(self.pid, signal.SIGKILL))

    def pause(self) -> None:
        process.signal_family(self.pid, signal.SIGSTOP)

    def resume(self) -> None:
        process.signal_family(self.pid, signal.SIGCONT)

    def revive(self) -> None:
        """A test that failed may have left it dead or paused."""
        if self.running:
            self.resume()
        else:
            self.start()

    def close(self) -> None:
        with self._resources:
            if self.running:
                self._end(self._quickest_end)

    @abstractmethod
    def _prepare(self) -> None:
        """Makes `data`, before the first start."""

    @abstractmethod
    def _command(self) -> process.Command:
        """Called at each start, so it may write `settings` to a file."""

    @abstractmethod
    def _answers(self) -> bool: ...

    def _environment(self) -> Mapping[str, str]:
        return {}

    def _reserve_port(self) -> int:
        # Bound but not listening: the server can share the port, and while it is down,
        # connections are refused and the kernel gives the port to no one else.
        holder = self._resources.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return int(holder.getsockname()[1])

    def _end(self, signal_number: signal.Signals) -> None:
        assert self._process
        others = process.signal_family(self.pid, signal.SIGCONT)
        self._process.send_signal(signal_number)
        self._wait_for_end(others)

    def _wait_for_end(self, others: list[int]) -> None:
        process.wait_until(lambda: not self.running and all(map(process.has_ended, others)),
                           f"{type(self).__name__} to end")
