"""Servers whose packages `./dev` unpacks instead of installing."""

from pathlib import Path
from typing import ClassVar

from scripts.databases.service import Service

TOOLS = Path(__file__).resolve().parents[2] / "build/tools"


class UnpackedService(Service):
    _package: ClassVar[str]

    @classmethod
    def why_unavailable(cls) -> str | None:
        if (TOOLS / cls._package).is_dir():
            return None
        return f"{cls._package} is not in build/tools: ./dev test fetches it, if apt offers it"

    def _find(self, pattern: str) -> Path:
        if reason := self.why_unavailable():
            raise RuntimeError(reason)
        (path,) = (TOOLS / self._package).glob(pattern)
        return path
