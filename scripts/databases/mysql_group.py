"""MySQL Group Replication: three members, of which one is the primary."""

import contextlib
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from scripts.databases.cluster import Cluster
from scripts.databases.mysql import MySql
from scripts.databases.process import wait_until
from scripts.databases.server import ADMIN, ADMIN_PASSWORD, HOST, DatabaseServer, Settings

SETTINGS: Settings = {
    "plugin_load_add": "group_replication.so",
    "gtid_mode": "ON",
    "enforce_gtid_consistency": "ON",
    "report_host": HOST,
    # Or a member that is started again would take writes while outside the group.
    "super_read_only": "ON",
    "group_replication_start_on_boot": "OFF",
    # The other stack listens on every interface, whatever address it is given.
    "group_replication_communication_stack": "MYSQL",
    "group_replication_recovery_get_public_key": "ON",
    # The five seconds of silence before a member is suspected cannot be changed.
    "group_replication_member_expel_timeout": 0,
}


class MySqlGroup(Cluster):
    def fail_over(self) -> DatabaseServer:
        """Only waits, since the group elects a primary by itself."""
        wait_until(self._primaries, "an election")
        return self.primary()

    def join(self, member: DatabaseServer) -> None:
        """Brings a running member into the group, such as one that was killed and started again."""
        member.query("START GROUP_REPLICATION USER = %s, PASSWORD = %s", [ADMIN, ADMIN_PASSWORD])
        wait_until(lambda: member.query(
            "SELECT 1 FROM performance_schema.replication_group_members "
            "WHERE member_id = @@server_uuid AND member_state = 'ONLINE'"), "a member to join")

    def _make_members(self, stack: contextlib.ExitStack) -> Sequence[DatabaseServer]:
        members = [stack.enter_context(contextlib.closing(MySql())) for _ in range(3)]
        addresses = [f"{HOST}:{member.port}" for member in members]
        name = str(uuid.uuid4())
        for number, (member, address) in enumerate(zip(members, addresses), start=1):
            member.settings = {**SETTINGS, "server_id": number,
                               "group_replication_group_name": name,
                               "group_replication_group_seeds": ",".join(addresses),
                               "group_replication_local_address": address, **self._settings}
        return members

    def _form(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(DatabaseServer.start, self.members))
        first, *others = self.members
        first.query("SET GLOBAL group_replication_bootstrap_group = ON")
        self.join(first)
        first.query("SET GLOBAL group_replication_bootstrap_group = OFF")
        for member in others:
            self.join(member)
        wait_until(first.is_primary, "the primary to take writes")
