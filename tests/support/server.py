"""Runs a real `holdfast` process, on loopback and inside one temporary folder."""

import json
import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from support.clock import PATIENCE_SECONDS, wait_until
from support.shop import Shop

ADMIN_KEY = "a-key-for-tests-only"


def holdfast_binary():
    default = Path(__file__).resolve().parents[2] / "build" / "release"
    binary = Path(os.environ.get("HOLDFAST_BUILD", default)).resolve() / "holdfast"
    assert binary.exists(), f"{binary} is missing: run ./dev build, or set HOLDFAST_BUILD"
    return binary


def isolated_environment(home, **variables):
    """Leaves out the developer's own HOLDFAST_*, XDG_* and proxy settings."""
    kept = {name: value for name, value in os.environ.items()
            if name == "PATH" or name.endswith("SAN_OPTIONS")}
    given = {name: value for name, value in variables.items() if value is not None}
    return {**kept, "HOME": str(home), **given}


class Server:
    """One `holdfast serve`, which can be started again on the same data.

    `options`, `admin_key` and the environment's `variables` may be changed between starts. With no
    `admin_key` the server makes its own. `shop` follows the server from port to port.
    """

    def __init__(self, folder, data, options, admin_key, log_file):
        self.folder = folder
        self.data = data
        self.options = options
        self.admin_key = admin_key
        self.variables = {}
        self.log_file = log_file
        self.process = None
        self.url = self.key = None
        self.shop = Shop([], None)

    @property
    def address(self):
        parts = urlsplit(self.url)
        return parts.hostname, parts.port

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def launch(self, wrapper=()):
        """Starts the process without waiting. `wrapper` must exec the command that follows it."""
        assert not self.running
        flags = {"data": self.data, "listen": "127.0.0.1:0", **self.options}
        command = [*wrapper, holdfast_binary(), "serve"]
        for name, value in flags.items():
            if value is not None:
                command += ["--" + name.replace("_", "-"), str(value)]
        environment = isolated_environment(self.folder, HOLDFAST_ADMIN_KEY=self.admin_key,
                                           **self.variables)
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment, cwd=self.folder,
                                            stdin=subprocess.DEVNULL, stderr=log)

    def start(self, wrapper=()):
        self.launch(wrapper)
        return self.wait_until_listening()

    def wait_until_listening(self):
        wait_until(lambda: not self.running or self.logged("listening"), "the server to listen")
        assert self.running, f"the server did not start: {self.log_text()}"
        self.url = self.logged("listening")[0]["url"]
        self.key = self.admin_key or self._saved_key()
        self.shop.point_at([self.url], self.key)
        return self

    def fail_to_start(self, exit_code=1):
        """Returns what the server said on refusing to start."""
        self.launch()
        wait_until(lambda: not self.running or '"listening"' in self.log_text(), "an exit")
        if self.running:
            self.kill()
            raise AssertionError(f"the server started: {self.log_text()}")
        assert self.wait() == exit_code, self.log_text()
        return self.log_text()

    def stop(self, signal_number=signal.SIGTERM):
        self.shop.close()
        self.process.send_signal(signal_number)
        assert self.wait() == 0, self.log_text()

    def kill(self):
        """As kill -9. Requests in flight on `shop` fail."""
        self.process.kill()
        assert self.wait() == -signal.SIGKILL, f"it had already ended: {self.log_text()}"

    def wait(self):
        """Returns the exit code of an end that the test has brought about."""
        exit_code = self.process.wait(PATIENCE_SECONDS)
        self.process = None
        return exit_code

    def restart(self):
        self.stop()
        self.start()

    def client(self, key):
        return closing(Shop([self.url], key))

    def command(self, *arguments, stdin=subprocess.DEVNULL, seconds=PATIENCE_SECONDS, **variables):
        """Runs a client command, always with a URL so that it finds no other server."""
        variables = {"HOLDFAST_URL": self.url, "HOLDFAST_KEY": self.key, **variables}
        assert variables["HOLDFAST_URL"]
        return subprocess.run([holdfast_binary(), *arguments], capture_output=True, text=True,
                              env=isolated_environment(self.folder, **variables),
                              cwd=self.folder, stdin=stdin, timeout=seconds)

    def log_text(self):
        return self.log_file.read_text(errors="replace")

    def log(self):
        whole_lines = self.log_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines]

    def logged(self, message):
        return [entry for entry in self.log() if entry["message"] == message]

    def _saved_key(self):
        key_file = self.data / "admin.key"
        return key_file.read_text().strip() if key_file.exists() else self.key
