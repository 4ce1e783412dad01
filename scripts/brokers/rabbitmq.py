"""Debian's RabbitMQ."""

import os
import secrets
import signal
import socket
from collections.abc import Mapping

import pika

from scripts.brokers.unpacked import UnpackedService
from scripts.databases import process
from scripts.databases.service import HOST, PASSWORD, USER, Settings

VHOST = "holdfast"
NODE = "rabbit@localhost"
NO_BUSY_WAITING = ["+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none"]


class RabbitMq(UnpackedService):
    """`settings` are keys of the `rabbit` application, as Erlang terms. TLS has its own port."""

    _package = "rabbitmq-server"

    @property
    def url(self) -> str:
        return f"amqp://{USER}:{PASSWORD}@{HOST}:{self.port}/{VHOST}"

    @property
    def tls_url(self) -> str:
        assert self.certificates, "it was made without TLS"
        return f"amqps://{USER}:{PASSWORD}@{HOST}:{self.tls_port}/{VHOST}"

    def connect(self) -> pika.BlockingConnection:
        """For the caller to close. It has no heartbeats, which pika sends only while in use."""
        return pika.BlockingConnection(pika.URLParameters(f"{self.url}?heartbeat=0"))

    def version(self) -> str:
        return f"RabbitMQ {self._find('usr/lib/rabbitmq/lib/*').name.partition('-')[2]}"

    def pause(self) -> None:
        # Its helpers run on, or they would not notice its death if this process died now.
        os.kill(self.pid, signal.SIGSTOP)

    def _prepare(self) -> None:
        self.tls_port = self._reserve_port()
        self._closed_port = self._reserve_port()
        self.data.mkdir()
        # It reads every plugin that it can see, enabled or not, which slows its start.
        self._plugins = self.folder / "plugins"
        self._plugins.mkdir()
        for library in self._find("usr/lib/rabbitmq/lib/*/plugins").iterdir():
            if not library.name.startswith("rabbitmq_") or "prelaunch" in library.name:
                (self._plugins / library.name).symlink_to(library)

    def _own_settings(self) -> Settings:
        tls: Settings = {} if self.certificates is None else {
            "ssl_listeners": f'[{{"{HOST}", {self.tls_port}}}]',
            "ssl_options": f'[{{certfile, "{self.certificates.certificate}"}}, '
                           f'{{keyfile, "{self.certificates.key}"}}]'}
        return {"tcp_listeners": f'[{{"{HOST}", {self.port}}}]', "default_vhost": f'<<"{VHOST}">>',
                "default_user": f'<<"{USER}">>', "default_pass": f'<<"{PASSWORD}">>',
                # The default reads /proc or runs ps every second.
                "vm_memory_calculation_strategy": "allocated",
                "log": "[{console, [{enabled, true}, {level, warning}]}]", **tls}

    def _command(self) -> process.Command:
        settings = {**self._own_settings(), **self.settings}
        terms = ", ".join(f"{{{name}, {value}}}" for name, value in settings.items())
        (self.folder / "rabbitmq.config").write_text(f"[{{rabbit, [{terms}]}}].\n")
        # The packaged scripts have fixed paths, and would stand between signals and the server.
        return [self._find("usr/lib/erlang/erts-*/bin/erlexec"), *NO_BUSY_WAITING, "-noinput",
                "-sname", NODE, "-setcookie", secrets.token_hex(12), "-boot", "start_sasl",
                "-syslog", "logger", "[]", "-syslog", "syslog_error_logger", "false",
                "-s", "rabbit", "boot"]

    def _environment(self) -> Mapping[str, str]:
        home = self._find("usr/lib/rabbitmq/lib/*")
        return {
            "ROOTDIR": str(self._find("usr/lib/erlang")), "EMU": "beam", "PROGNAME": "erl",
            "BINDIR": str(self._find("usr/lib/erlang/erts-*/bin")), "HOME": str(self.folder),
            "ERL_LIBS": str(self._plugins), "RABBITMQ_PLUGINS_DIR": str(self._plugins),
            "LANG": "C.UTF-8",
            # A lone node needs neither epmd nor a port for its peers, but RabbitMQ asks for both.
            "ERL_AFLAGS": "-start_epmd false -dist_listen false "
                          f"-erl_epmd_port {self._closed_port}",
            "ERL_EPMD_PORT": str(self._closed_port), "ERL_CRASH_DUMP_SECONDS": "0",
            # So that /etc/rabbitmq and /var are left alone.
            "SYS_PREFIX": str(self.folder), "RABBITMQ_HOME": str(home), "RABBITMQ_NODENAME": NODE,
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.config"),
            "RABBITMQ_MNESIA_BASE": str(self.data)}

    def _answers(self) -> bool:
        """It listens last of all, and on the port for TLS after the other."""
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.tls_port if self.certificates else self.port)) == 0
