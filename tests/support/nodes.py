"""Several servers on one database, which a test treats as one server."""

from contextlib import closing

from support.shop import Shop


class Nodes:
    """`shop` sends each request to the next node, and starting or ending acts on them all.

    There is no `process`, `data` or `wait`: a test about one process takes one, as `nodes[0]`, or
    is marked `one_node`.
    """

    # Whatever needs one address goes to the first node.
    _FROM_THE_FIRST = {"url", "address", "key", "command", "folder", "options", "variables"}

    def __init__(self, servers):
        self._servers = servers
        for server in servers:
            server.options, server.variables = self.options, self.variables
        self.shop = Shop([], None)

    def __getitem__(self, index):
        return self._servers[index]

    def __getattr__(self, name):
        if name not in self._FROM_THE_FIRST:
            raise AttributeError(f"several nodes have no one `{name}`: mark the test `one_node`")
        return getattr(self[0], name)

    def launch(self):
        for server in self:
            server.launch()

    def start(self):
        """All at the same moment, as after a deploy."""
        self.launch()
        for server in self:
            server.wait_until_listening()
        self.shop.point_at(self._urls(), self.key)
        return self

    def stop(self):
        self.shop.close()
        for server in self:
            server.stop()

    def kill(self):
        for server in self:
            server.kill()

    def restart(self):
        self.stop()
        self.start()

    def client(self, key):
        return closing(Shop(self._urls(), key))

    def log_text(self):
        return "".join(server.log_text() for server in self)

    def log(self):
        entries = [entry for server in self for entry in server.log()]
        return sorted(entries, key=lambda entry: entry["time"])

    def logged(self, message):
        return [entry for entry in self.log() if entry["message"] == message]

    def _urls(self):
        return [server.url for server in self]
