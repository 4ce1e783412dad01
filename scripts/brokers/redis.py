"""Debian's Redis."""

import contextlib

import redis

from scripts.databases import process
from scripts.databases.service import HOST, PASSWORD, Service, Settings


class Redis(Service):
    """Syncs every write. `settings` are those of redis.conf. TLS has a port of its own."""

    @property
    def url(self) -> str:
        return f"redis://:{PASSWORD}@{HOST}:{self.port}/0"

    @property
    def tls_url(self) -> str:
        assert self.certificates, "it was made without TLS"
        return f"rediss://:{PASSWORD}@{HOST}:{self.tls_port}/0"

    def connect(self) -> "redis.Redis[str]":
        """For the caller to close."""
        return redis.Redis(HOST, self.port, password=PASSWORD, decode_responses=True,
                           socket_timeout=process.PATIENCE_SECONDS)

    def version(self) -> str:
        with contextlib.closing(self.connect()) as client:
            return f"Redis {client.info('server')['redis_version']}"

    def _prepare(self) -> None:
        self.tls_port = self._reserve_port()
        self.data.mkdir()

    def _command(self) -> process.Command:
        tls: Settings = {} if self.certificates is None else {
            "tls-port": self.tls_port, "tls-cert-file": self.certificates.certificate,
            "tls-key-file": self.certificates.key, "tls-auth-clients": "no"}
        settings = {"bind": HOST, "port": self.port, "dir": self.data, "requirepass": PASSWORD,
                    "appendonly": "yes", "appendfsync": "always", "save": "", **tls,
                    **self.settings}
        options = (word for name, value in settings.items() for word in (f"--{name}", str(value)))
        # Debian's redis-server is a link to this, which acts on the name that it is called by.
        return ["bash", "-c", 'exec -a redis-server redis-check-rdb "$@"', "bash", *options]

    def _answers(self) -> bool:
        try:
            with contextlib.closing(self.connect()) as client:
                return client.ping()
        except redis.ConnectionError:  # Also while it loads its data.
            return False
