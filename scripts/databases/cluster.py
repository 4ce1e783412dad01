"""What every group of replicated servers can do."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from scripts.databases.server import DatabaseServer, Settings, url_of

AnyCluster = TypeVar("AnyCluster", bound="Cluster")


class Cluster(ABC):
    """Runs from entering to leaving. The first member starts as the primary.

    Make databases and run queries on `primary()`. Every member gets `settings`.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or {}
        self.members: Sequence[DatabaseServer] = []

    def __enter__(self: AnyCluster) -> AnyCluster:
        with contextlib.ExitStack() as stack:
            self.members = self._make_members(stack)
            self._form()
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._resources.close()

    def url(self, database: str) -> str:
        """Names the first primary last, so that a client has to pass over the others."""
        ports = [member.port for member in reversed(self.members)]
        return url_of(self.members[0].scheme, ports, database)

    def primary(self) -> DatabaseServer:
        (primary,) = self._primaries()
        return primary

    def kill_primary(self) -> DatabaseServer:
        """Returns the member that it killed."""
        primary = self.primary()
        primary.kill()
        return primary

    @abstractmethod
    def fail_over(self) -> DatabaseServer:
        """After `kill_primary`, returns the new primary once it accepts commits."""

    @abstractmethod
    def _make_members(self, stack: contextlib.ExitStack) -> Sequence[DatabaseServer]:
        """Returns them not yet started, having left it to `stack` to close them."""

    @abstractmethod
    def _form(self) -> None: ...

    def _primaries(self) -> list[DatabaseServer]:
        return [member for member in self.members if member.running and member.is_primary()]
