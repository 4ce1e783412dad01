"""`holdfast serve`: its options, configuration file, admin key and log."""

import stat
from datetime import datetime

import pytest

from support.raw_http import RawConnection
from support.server import ADMIN_KEY


def accepts(server, key):
    with server.client(key) as client:
        return client.get("/v1/stock").status == 200


def files_holding(text, folder):
    return [file.name for file in folder.rglob("*")
            if file.is_file() and text.encode() in file.read_bytes()]


def test_the_first_start_makes_a_key_for_its_owner_alone_and_says_where(deployment):
    server = deployment.start(admin_key=None)
    key_file, key = server.data / "admin.key", server.key

    assert len(key) >= 32 and accepts(server, key)
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert str(key_file) in [entry.get("path") for entry in server.log()]
    assert files_holding(key, server.folder) == ["admin.key"]
    server.restart()
    assert accepts(server, key)


def test_the_key_file_may_be_taken_away_once_it_is_read(deployment):
    server = deployment.start(admin_key=None)
    key = server.key
    (server.data / "admin.key").unlink()
    server.restart()

    assert accepts(server, key)
    assert files_holding(key, server.folder) == []


def test_a_given_key_replaces_the_saved_one_for_good_and_is_written_nowhere(deployment):
    server = deployment.start(admin_key=None)
    old_key = server.key
    for server.admin_key in ("exactly-16-bytes", None):
        server.restart()

        assert accepts(server, "exactly-16-bytes") and not accepts(server, old_key)
        assert files_holding("exactly-16-bytes", server.folder) == []


@pytest.mark.one_store
@pytest.mark.parametrize("key", ["", "only-15-letters", "long enough but with spaces"])
def test_a_weak_or_unusable_key_is_bad_usage(deployment, key):
    server = deployment.add(admin_key=key)

    assert "HOLDFAST_ADMIN_KEY" in server.fail_to_start(exit_code=2)
    assert not server.data.exists()


@pytest.mark.one_store
@pytest.mark.parametrize("option, value", [
    ("listen", "127.0.0.1"), ("listen", "127.0.0.1:65536"), ("threads", 0), ("max_queue", "many"),
    ("idle_timeout", -1), ("colour", "red"), ("config", "missing.toml"), ("first_retry", 0),
    ("retries", 21), ("compensations_at_once", 0), ("archive_days", -1), ("check_every", 0),
    ("compensate_max_qty", 0), ("compensate_warehouse", " east")])
def test_a_bad_option_is_bad_usage_and_is_named(deployment, option, value):
    complaint = deployment.add(**{option: value}).fail_to_start(exit_code=2)

    assert option.replace("_", "-") in complaint or str(value) in complaint


@pytest.mark.one_store
def test_a_port_in_use_exits_1_and_is_named(deployment, server):
    address = server.url.removeprefix("http://")
    second = deployment.add(listen=address, data=server.folder / "second")

    assert address in second.fail_to_start()


def test_a_data_folder_that_cannot_be_made_exits_1_and_is_named(deployment):
    server = deployment.add()
    server.data.write_text("a file is in the way")

    assert str(server.data) in server.fail_to_start()


@pytest.mark.one_store
def test_the_data_folder_is_under_home_by_default(deployment):
    server = deployment.start(data=None)

    assert server.logged("listening")[0]["data"] == str(server.folder / ".local/share/holdfast")


@pytest.mark.one_store
def test_a_configuration_file_sets_options_and_the_command_line_wins(deployment):
    server = deployment.add(config="holdfast.toml", data=None, max_connections=10)
    (server.folder / "holdfast.toml").write_text(
        f'# A comment\ndata = "{server.data}"\nmax-connections = 1\ntransfer-timeout = 1\n')
    server.start()

    assert server.logged("listening")[0]["data"] == str(server.data)
    with RawConnection(server) as stalled:
        stalled.send(b"GET")
        assert accepts(server, ADMIN_KEY)
        stalled.read_reply().refused("request_timeout", 408)


@pytest.mark.one_store
@pytest.mark.parametrize("line, named", [("max-conections = 5", "max-conections"),
                                         ("threads = 0", "threads")])
def test_a_mistake_in_the_configuration_file_is_bad_usage(deployment, line, named):
    server = deployment.add(config="holdfast.toml")
    (server.folder / "holdfast.toml").write_text(line + "\n")

    assert named in server.fail_to_start(exit_code=2)


def test_the_log_is_json_lines_whatever_the_names_in_it(deployment, tmp_path):
    data = tmp_path / 'a "b"\\\n{} %s 茶'
    server = deployment.start(data=data)
    server.shop.require_no_drift()
    server.stop()

    life = ["listening", "stopping", "stopped"]
    assert [entry["message"] for entry in server.log() if entry["message"] in life] == life
    assert server.logged("listening")[0]["data"] == str(data)
    for entry in server.log():
        assert entry["level"] == "info" and datetime.fromisoformat(entry["time"]).tzinfo
