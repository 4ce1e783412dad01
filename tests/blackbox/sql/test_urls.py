"""How a node is told of its database, and that it keeps the password to itself."""

import socket
from urllib.parse import quote

import pytest

from scripts.databases.server import HOST, PASSWORD, USER, url_of
from support.shop import order

SECRET = "s3cret"
ODD_PASSWORD = f"{SECRET}@a/b?c#d:e,f 'g\\h\"&="


@pytest.fixture
def dead_port():
    """Bound and not listening, so that nothing else can be there."""
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        yield closed.getsockname()[1]


@pytest.fixture
def odd_password(database):
    statement = (f"ALTER ROLE {USER} PASSWORD %s" if database.server.scheme == "postgres"
                 else f"ALTER USER {USER}@'{HOST}' IDENTIFIED BY %s")
    database.query(statement, [ODD_PASSWORD])
    yield
    database.query(statement, [PASSWORD])


def with_password(database, password):
    return database.url.replace(f":{PASSWORD}", "" if password is None else f":{password}")


def require_that_it_uses(database, server):
    server.start().shop.given(("/v1/items/MUG", {}))
    server.stop()
    assert database.query("SELECT id FROM holdfast_items") == [("MUG",)]
    assert SECRET not in server.log_text() and PASSWORD not in server.log_text()


@pytest.mark.one_store
@pytest.mark.parametrize("url, cause", [
    ("", "scheme"),
    ("{login}@{host}:{port}/shop", "scheme"),
    ("oracle://{login}@{host}:{port}/shop", "scheme"),
    ("postgres:{login}@{host}:{port}/shop", "scheme"),
    ("postgres://{host}:{port}/shop", "no user"),
    ("postgres://:{secret}@{host}:{port}/shop", "no user"),
    ("postgres://{login}@:{port}/shop", "no host"),
    ("postgres://{login}@{host}:{port},:{port}/shop", "no host"),
    ("postgres://{login}@{host}:{port}", "no database"),
    ("mysql://{login}@{host}:{port}/", "no database"),
    ("mysql://{login}@{host}:{port}x/shop", "port that is no number"),
    ("mysql://{login}@{host}:0/shop", "port that is no number"),
    ("mysql://{login}@{host}:{wrapped_port}/shop", "port that is no number"),
    ("mysql://{login}@[{host}]x:{port}/shop", "after a host's ]"),
    ("postgres://{login}%@{host}:{port}/shop", "%25"),
    ("postgres://{login}%00@{host}:{port}/shop", "%00"),
    ("postgres://{login}@{host}:{port}/shop?password={secret}", "only the parameters"),
    ("postgres://{login}@{host}:{port}/shop?sslmode=prefer", "verify-full"),
    ("mysql://{login}@{host}:{port}/shop?ssl-mode=PREFERRED", "VERIFY_IDENTITY"),
])
def test_a_bad_url_is_bad_usage_with_its_cause(deployment, dead_port, url, cause):
    url = url.format(login=f"ann:{SECRET}", secret=SECRET, host=HOST, port=dead_port,
                     wrapped_port=dead_port + 2**16)
    complaint = deployment.add(store=url).fail_to_start(exit_code=2)

    assert cause in complaint and SECRET not in complaint


def test_a_wrong_password_exits_1(deployment, database):
    complaint = deployment.add(store=with_password(database, SECRET)).fail_to_start()

    assert "password" in complaint and USER in complaint and SECRET not in complaint


def test_a_missing_database_exits_1(deployment, database):
    complaint = deployment.add(store=database.server.url("absent")).fail_to_start()

    assert "absent" in complaint and PASSWORD not in complaint


def test_nothing_listening_exits_1(deployment, database, dead_port):
    url = url_of(database.server.scheme, [dead_port], database.name)
    complaint = deployment.add(store=url).fail_to_start()

    assert str(dead_port) in complaint and PASSWORD not in complaint
    assert "refused" in complaint or "Can't connect" in complaint


def test_a_dead_host_is_passed_over(deployment, database, dead_port):
    url = url_of(database.server.scheme, [dead_port, database.server.port], database.name)

    require_that_it_uses(database, deployment.add(store=url))


def test_the_schemes_other_name_works(deployment, database):
    scheme = database.server.scheme
    url = database.url.replace(scheme, {"postgres": "postgresql", "mysql": "mariadb"}[scheme], 1)

    require_that_it_uses(database, deployment.add(store=url))


@pytest.mark.parametrize("spelling", [quote(ODD_PASSWORD, safe=""), ODD_PASSWORD],
                         ids=["encoded", "as it is"])
def test_the_password_may_be_in_the_url(deployment, database, odd_password, spelling):
    require_that_it_uses(database, deployment.add(store=with_password(database, spelling)))


@pytest.mark.parametrize("in_url", [None, "outdated"])
def test_the_password_may_be_in_the_environment(deployment, database, odd_password, in_url):
    server = deployment.add(store=with_password(database, in_url))
    server.variables["HOLDFAST_STORE_PASSWORD"] = ODD_PASSWORD

    require_that_it_uses(database, server)


@pytest.mark.parametrize("content", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n"], ids=ascii)
def test_the_password_may_be_in_a_file_which_wins(deployment, database, odd_password, content):
    server = deployment.add(store=with_password(database, "outdated"), store_password_file="secret")
    server.variables["HOLDFAST_STORE_PASSWORD"] = "outdated"
    (server.folder / "secret").write_bytes(content.format(ODD_PASSWORD).encode())

    require_that_it_uses(database, server)


@pytest.mark.one_store
@pytest.mark.parametrize("content", [None, b"", b"\r\n", SECRET.encode("utf-16")],
                         ids=["missing", "empty", "blank", "UTF-16"])
def test_an_unusable_password_file_is_bad_usage(deployment, dead_port, content):
    server = deployment.add(store=url_of("postgres", [dead_port], "shop"),
                            store_password_file="secret")
    if content is not None:
        (server.folder / "secret").write_bytes(content)

    assert "--store-password-file" in server.fail_to_start(exit_code=2)


def test_the_url_may_be_in_the_environment(deployment, database):
    server = deployment.add(store=None)
    server.variables["HOLDFAST_STORE"] = database.url

    require_that_it_uses(database, server)


def test_the_command_line_wins_over_the_environment(deployment, database, dead_port):
    server = deployment.add()
    server.variables["HOLDFAST_STORE"] = url_of(database.server.scheme, [dead_port], "shop")

    require_that_it_uses(database, server)


def test_the_url_may_be_in_the_configuration_file(deployment, database):
    server = deployment.add(store=None, config="holdfast.toml")
    (server.folder / "holdfast.toml").write_text(f'store = "{database.url}"\n')

    require_that_it_uses(database, server)
    assert server.logged("listening")[0]["store"] == with_password(database, None)


@pytest.mark.one_store
@pytest.mark.parametrize("option, value", [
    ("stor", "{url}"), ("threads", "{url}"), ("store_tls", "{url}"), ("config", "{url}"),
    ("store_password", SECRET)])
def test_a_mistyped_option_does_not_show_the_password(deployment, dead_port, option, value):
    url = f"postgres://ann:{SECRET}@{HOST}:{dead_port}/shop"
    server = deployment.add(store=url, **{option: value.format(url=url)})

    assert SECRET not in server.fail_to_start(exit_code=2)


@pytest.mark.one_store
@pytest.mark.parametrize("line", [
    "store = {url}", 'store = "{url}', 'store "{url}"', 'store = "{url}" "', '"{url}"', "{url}",
    'stor = "{url}"', 'store = ["{url}"]', 'store = "{url}"\nstore = "{url}"',
    'store-password = "{secret}"'])
def test_a_mistake_in_the_configuration_does_not_show_the_password(deployment, dead_port, line):
    url = f"postgres://ann:{SECRET}@{HOST}:{dead_port}/shop"
    server = deployment.add(config="holdfast.toml")
    (server.folder / "holdfast.toml").write_text(line.format(url=url, secret=SECRET) + "\n")

    assert SECRET not in server.fail_to_start(exit_code=2)


def test_of_nodes_that_start_together_one_makes_the_key_and_it_opens_all(deployment, database):
    nodes = [deployment.add(admin_key=None) for _ in range(4)]
    for node in nodes:
        node.launch()
    for node in nodes:
        node.wait_until_listening()
    (key,) = (node.key for node in nodes if (node.data / "admin.key").exists())

    for node in nodes:
        node.shop.point_at([node.url], key)
        node.shop.send(order("o", {"MUG": 1})).refused("unknown_sku")
        assert key not in node.log_text()
    assert key not in str(database.query("SELECT * FROM holdfast_settings"))


@pytest.mark.one_store
def test_an_empty_variable_does_not_mean_the_embedded_store(deployment):
    server = deployment.add()
    server.variables["HOLDFAST_STORE"] = ""
    assert "HOLDFAST_STORE is set, but empty" in server.fail_to_start(exit_code=2)


@pytest.mark.one_store
def test_migrate_does_not_take_a_mistyped_url_for_a_folder(server, dead_port):
    result = server.command("migrate", server.data, f"postgres:/u:s3cret@{HOST}:{dead_port}/shop")
    assert result.returncode == 2
    assert "no known scheme" in result.stderr and "s3cret" not in result.stderr
