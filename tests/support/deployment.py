"""The servers of one test, which share a folder and a store."""

from contextlib import ExitStack

from support.nodes import Nodes
from support.server import ADMIN_KEY, Server


class Deployment:
    """The store is `database`, or without one, the embedded store.

    On leaving, each server that was started must pass the check and stop cleanly, unless the test
    ended it itself.
    """

    def __init__(self, folder, database=None):
        self.database = database
        self._folder = folder
        self._store_options = {"store": database.url} if database else {}
        self._servers = []
        self._on_leaving = ExitStack()

    def add(self, admin_key=ADMIN_KEY, **options):
        """Returns a server that is not started yet. `max_queue=1` means `--max-queue 1`."""
        number = len(self._servers)
        # The embedded store is in the data folder, so there they share that too.
        data = self._folder / (f"data-{number}" if self.database and number else "data")
        server = Server(self._folder, data, {**self._store_options, **options}, admin_key,
                        self._folder / f"server-{number}.log")
        self._servers.append(server)
        self._on_leaving.callback(self._retire, server)
        return server

    def start(self, **options):
        return self.add(**options).start()

    def start_nodes(self, count=2, **options):
        nodes = Nodes([self.add(**options) for _ in range(count)])
        self._on_leaving.callback(nodes.shop.close)
        return nodes.start()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self._on_leaving.close()

    @staticmethod
    def _retire(server):
        server.shop.close()
        if server.process is None:
            return
        try:
            assert server.running, f"the server died: {server.log_text()}"
            server.shop.require_no_drift()
            server.stop()
        finally:
            if server.running:
                server.kill()
