"""Watches a server's system calls, or makes its disk slow or broken."""

import re
from dataclasses import dataclass

from support.clock import wait_until

SYNCS = ("fdatasync", "fsync")
WRITES = ("write", "writev", "pwrite64", "pwritev", "sendto", "sendmsg")


@dataclass
class Call:
    name: str
    target: str  # A path, or socket:[inode].
    text: str  # The other arguments, and the result.
    began: int  # These are line numbers, which put the calls of all threads in one order.
    ended: int | None = None

    @property
    def is_on_store_log(self):
        return re.search(r"/store/\d+\.log$", self.target) is not None

    @property
    def is_on_socket(self):
        return self.target.startswith("socket:")


class Trace:
    def __init__(self, server, tamper_with_syncs=None):
        """Starts `server`. `tamper_with_syncs` is in the form of strace's --inject."""
        self._server = server
        self._file = server.folder / "trace"
        # With -D the server stays our own child, so signals and exit codes work as usual.
        wrapper = ["strace", "-D", "-f", "-y", "-s", "1000000", "-o", self._file,
                   "--trace=" + ",".join(SYNCS + WRITES)]
        if tamper_with_syncs:
            wrapper.append(f"--inject=fdatasync:{tamper_with_syncs}")
        # LeakSanitizer cannot run under a tracer.
        server.start(["env", "LSAN_OPTIONS=detect_leaks=0", *wrapper])
        self._pid = server.process.pid

    def finish(self):
        """Checks and stops the server, and returns its calls in the order in which they began."""
        self._server.shop.require_no_drift()
        self._server.stop()
        last_line = re.compile(rf"^{self._pid} +\+\+\+ exited", re.MULTILINE)
        wait_until(lambda: last_line.search(self._file.read_text()), "the trace to end")

        calls, latest_of_thread = [], {}
        for number, line in enumerate(self._file.read_text().splitlines()):
            if start := re.match(r"(\d+) +(\w+)\(\d+<(.*?)>(.*)", line):
                thread, name, target, text = start.groups()
                ended = None if text.endswith("<unfinished ...>") else number
                calls.append(Call(name, target, text, number, ended))
                latest_of_thread[thread] = calls[-1]
            elif rest := re.match(r"(\d+) +<\.\.\. \w+ resumed>(.*)", line):
                latest_of_thread[rest[1]].text += rest[2]
                latest_of_thread[rest[1]].ended = number
        return calls
