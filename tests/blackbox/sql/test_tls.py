"""TLS between a node and its database."""

import pytest

from scripts.databases import SERVERS
from scripts.databases.server import HOST, USER
from scripts.databases.tls import make_certificates
from support.clock import wait_until
from support.databases import Database
from support.deployment import Deployment

# Two more ways to the same server: one that its certificate does not name, and one that is
# 127.0.0.1 to the resolver alone, and so stands for another machine.
UNNAMED_HOST, FAR_HOST = "127.0.0.2", "2130706433"

pytestmark = pytest.mark.stores(*SERVERS)


@pytest.fixture(scope="module")
def secure(store):
    """A database whose server offers TLS, and does not insist on it."""
    hosts = f"{HOST},{UNNAMED_HOST}"
    settings = ({"listen_addresses": hosts} if store == "postgres"
                else {"bind_address": hosts, "performance_schema": "ON"})
    with SERVERS[store](settings, tls=True) as server:
        server.create_database("shop")
        yield Database(server, "shop")


@pytest.fixture(scope="module")
def other_authority(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("other")).authority


@pytest.fixture
def node(secure, other_authority, tmp_path):
    """Makes one. In its `query` and options, {ca} and {other} stand for the two authorities."""
    files = {"ca": secure.server.certificates.authority, "other": other_authority}
    with Deployment(tmp_path, secure) as deployment:
        def node(query="", host=HOST, **options):
            options["store"] = secure.url.replace(HOST, host) + query
            return deployment.add(**{name: text.format(**files) for name, text in options.items()})

        yield node


def sessions(database):
    """Whether each of Holdfast's is encrypted, in the server's own view."""
    statement = ("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = %s"
                 if database.server.scheme == "postgres" else
                 "SELECT connection_type = 'SSL/TLS' FROM performance_schema.threads "
                 "WHERE processlist_user = %s")
    return [bool(is_encrypted) for is_encrypted, in database.query(statement, [USER])]


def describe(value):
    return " ".join(map("=".join, value.items())) if isinstance(value, dict) else None


@pytest.mark.parametrize("given, is_encrypted", [
    ({}, False),
    ({"store_tls": "off"}, False),
    ({"store_tls": "off", "store_ca": "{ca}"}, False),
    ({"store_tls": "off", "host": FAR_HOST}, False),
    ({"store_tls": "require"}, True),
    ({"store_tls": "require", "host": UNNAMED_HOST}, True),
    ({"store_tls": "verify", "store_ca": "{ca}"}, True),
    ({"store_ca": "{ca}"}, True),
    ({"query": "?sslmode=disable"}, False),
    ({"query": "?sslmode=require"}, True),
    ({"query": "?sslmode=verify-full&sslrootcert={ca}"}, True),
    ({"query": "?ssl-mode=DISABLED"}, False),
    ({"query": "?ssl-mode=REQUIRED"}, True),
    ({"query": "?ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}"}, True),
    ({"query": "?sslmode=disable", "store_tls": "require"}, True),
    ({"query": "?sslrootcert={other}", "store_ca": "{ca}"}, True),
], ids=describe)
def test_every_session_is_encrypted_or_none_is(secure, node, given, is_encrypted):
    wait_until(lambda: not sessions(secure), "the last test's sessions to end")
    shop = node(**given).start().shop
    shop.receive({"MUG": 1})
    assert shop.available("MUG") > 0

    assert set(sessions(secure)) == {is_encrypted}


@pytest.mark.parametrize("given", [
    {"store_tls": "verify"},
    {"store_tls": "verify", "store_ca": "{other}"},
    {"store_ca": "{other}"},
    {"query": "?sslmode=verify-full&sslrootcert={other}"},
    {"query": "?ssl-ca={other}"},
    {"store_ca": "{ca}", "host": UNNAMED_HOST},
    {"query": "?ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}", "host": UNNAMED_HOST},
    {"host": FAR_HOST},
], ids=describe)
def test_a_certificate_from_another_authority_or_for_another_name_is_refused(node, given):
    assert "certificate" in node(**given).fail_to_start().lower()


@pytest.mark.parametrize("mode", ["require", "verify"])
def test_a_server_without_tls_is_refused(deployment, database, mode):
    server = deployment.add(store_tls=mode)
    # A login would fail for another reason.
    server.variables["HOLDFAST_STORE_PASSWORD"] = "never-sent"

    assert "SSL" in server.fail_to_start()
