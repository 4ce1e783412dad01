"""A PostgreSQL primary with a synchronous standby."""

import contextlib
from collections.abc import Sequence

from scripts.databases.cluster import Cluster
from scripts.databases.postgres import Postgres
from scripts.databases.process import wait_until
from scripts.databases.server import ADMIN, ADMIN_PASSWORD, HOST, DatabaseServer


class PostgresWithStandby(Cluster):
    @property
    def standby(self) -> DatabaseServer:
        return self.members[1]

    def fail_over(self) -> DatabaseServer:
        """Promotes the standby, which has none of its own to wait for."""
        self.standby.query("SELECT pg_promote(wait => false)")
        wait_until(self.standby.is_primary, "the promotion")
        return self.standby

    def _make_members(self, stack: contextlib.ExitStack) -> Sequence[DatabaseServer]:
        settings = {**Postgres.test_settings, **self._settings}
        return [stack.enter_context(contextlib.closing(Postgres(settings))) for _ in range(2)]

    def _form(self) -> None:
        primary, standby = self.members
        primary.settings["synchronous_standby_names"] = "*"
        primary.start()
        # Both are copies of one data folder, so the standby needs no base backup.
        (standby.data / "standby.signal").touch()
        with (standby.data / "postgresql.auto.conf").open("a") as file:
            print(f"primary_conninfo = 'host={HOST} port={primary.port} user={ADMIN} "
                  f"password={ADMIN_PASSWORD}'", file=file)
        standby.start()
        wait_until(lambda: primary.query("SELECT 1 FROM pg_stat_replication "
                                         "WHERE sync_state = 'sync' AND state = 'streaming'"),
                   "the standby to follow")
