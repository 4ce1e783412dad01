"""Where servers keep their data."""

import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

MEMORY = Path("/dev/shm")
MEMORY_NEEDED_BYTES = 6 * 2**30


def fastest_place() -> Path:
    """Memory, if it has room. A killed server's writes outlive it there, as in the page cache."""
    if MEMORY.is_dir() and shutil.disk_usage(MEMORY).free >= MEMORY_NEEDED_BYTES:
        return MEMORY
    return Path(tempfile.gettempdir())


def is_open_to_all(folder: Path) -> bool:
    folder = folder.resolve()
    return all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents))


def new_folder(place: Path, owner: str | None) -> tempfile.TemporaryDirectory[str]:
    """Makes it in `place`, or in /var/tmp if `owner` could not get there, as under /root."""
    if owner and not is_open_to_all(place):
        place = Path("/var/tmp")
    folder = tempfile.TemporaryDirectory(prefix="holdfast-db-", dir=place.resolve())
    hand_over(Path(folder.name), owner)
    return folder


def hand_over(folder: Path, owner: str | None) -> None:
    if owner:
        subprocess.run(["chown", "--recursive", owner, folder], check=True)
