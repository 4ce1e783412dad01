"""Child processes that can be signalled whole, and that end if this process does."""

import contextlib
import os
import pwd
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = Sequence[str | Path]

PATIENCE_SECONDS = 120

# The kernel sends the parent-death signal when the parent *thread* ends, so one that lasts is used.
_parent_thread = ThreadPoolExecutor(1)


def wait_until(is_ready: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def _as_user(user: str | None) -> list[str]:
    if user is None:
        return []
    return ["--reuid", user, "--regid", str(pwd.getpwnam(user).pw_gid), "--clear-groups"]


def _environment() -> dict[str, str]:
    """Leaves out the developer's own PG* and MYSQL_* settings."""
    return {"PATH": os.environ["PATH"]}


def run(command: Command, folder: Path, user: str | None = None, stdin: str = "") -> None:
    result = subprocess.run(["setpriv", *_as_user(user), *command], cwd=folder, env=_environment(),
                            input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {result.stdout}{result.stderr}")


def spawn(command: Command, log_file: Path, user: str | None,
          if_orphaned: signal.Signals, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    wrapped = ["setpriv", *_as_user(user), "--pdeathsig", if_orphaned.name, *command]
    with log_file.open("ab") as log:
        return _parent_thread.submit(lambda: subprocess.Popen(
            wrapped, cwd=log_file.parent, env={**_environment(), **environment},
            start_new_session=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log)).result()


def _state_and_parent(pid: int) -> tuple[str, int]:
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "X", 0
    return state, int(parent)


def has_ended(pid: int) -> bool:
    return _state_and_parent(pid)[0] in "XZ"


def descendants(pid: int) -> list[int]:
    parents = {int(name): _state_and_parent(int(name))[1]
               for name in os.listdir("/proc") if name.isdigit()}
    family = [pid]
    for member in family:
        family.extend(other for other, parent in parents.items() if parent == member)
    return family[1:]


def signal_family(pid: int, signal_number: signal.Signals) -> list[int]:
    """Signals a process and its descendants, and returns the descendants.

    A process group would not do, since each of PostgreSQL's children makes its own.
    """
    # Stopped first, so that it forks no more.
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: _state_and_parent(pid)[0] in "TXZ", "a process to stop")
    others = descendants(pid)
    for member in (*others, pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal_number)
    return others
