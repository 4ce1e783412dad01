"""`holdfast backup` and `restore`, and the routes that a backup is fetched by."""

import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from support.clock import sleep_past, wait_until
from support.commands import complaint_of, json_lines_of, output_of
from support.deployment import Deployment
from support.shop import freeze, goods_back, ids, new_id, order

# Enough for the store to have folded its log into tables, several times.
MANY_ORDERS = 110_000


def restore(server, backup, data, *arguments):
    return server.command("restore", backup, "--data", data, *arguments)


def serve_restored(deployment, server, backup):
    data = server.folder / "restored"
    assert "no drift" in output_of(restore(server, backup, data))
    return deployment.start(data=data)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def selling(shop):
    """Keeps placing orders, and gives the growing list of those that were acknowledged."""
    acknowledged, stop = [], Event()

    def keep_selling():
        while not stop.is_set():
            names = [new_id() for _ in range(20)]
            shop.given_many(order(name, {"MUG": 1}, customer="live") for name in names)
            acknowledged.extend(names)

    with ThreadPoolExecutor() as pool:
        sellers = [pool.submit(keep_selling) for _ in range(2)]
        try:
            wait_until(lambda: len(acknowledged) > 500, "sales to start")
            yield acknowledged
        finally:
            stop.set()
        for seller in sellers:
            seller.result()


@pytest.fixture(scope="module")
def busy_backup(tmp_path_factory):
    """One made during sales, which has logs as well as tables."""
    with Deployment(tmp_path_factory.mktemp("busy")) as deployment:
        server = deployment.start()
        server.shop.receive({"MUG": 10**8})
        with selling(server.shop):
            output_of(server.command("backup", "busy"))
    shutil.rmtree(server.data)
    return server.folder / "busy"


@pytest.fixture(scope="module")
def good_backup(module_server):
    module_server.shop.receive({"MUG": 5_000})
    module_server.shop.given_many(order(f"o{number}", {"MUG": 1}) for number in range(2_000))
    output_of(module_server.command("backup", "good"))
    return module_server.folder / "good"


def test_a_restored_store_is_the_same_and_goes_on_where_it_was(deployment, server, shop):
    shop.receive({"MUG": 5})
    shop.given(order("o", {"MUG": 1}), freeze("f"), goods_back("r", {"MUG": 2}))
    (manifest,) = json_lines_of(server.command("backup", "copy", "--json"))
    restored = serve_restored(deployment, server, "copy").shop

    assert restored.snapshot() == shop.snapshot()
    assert [entry["target"] for entry in shop.list("/v1/audit", action="backup")] == [
        manifest["id"]]
    restored.send(order("o", {"MUG": 1})).expect(200)
    restored.post("/v1/freezes/f/end").expect(200)
    assert restored.counters("MUG") == (7, 1, 0)


def test_a_backup_under_load_has_every_write_acknowledged_before_it(deployment, server, shop):
    shop.receive({"MUG": 10**8})
    shop.given_many(order(f"o{number}", {"MUG": 1}, confirm=True) for number in range(MANY_ORDERS))
    with selling(shop) as acknowledged:
        before = set(acknowledged)
        output_of(server.command("backup", "copy"))
        assert len(acknowledged) > len(before)

    restored = serve_restored(deployment, server, "copy")
    live = set(ids(restored.shop.list("/v1/orders", customer="live")))
    assert before <= live <= set(acknowledged)
    assert restored.shop.counters("MUG") == (10**8, len(live), MANY_ORDERS)
    assert restored.shop.show("check")["orders"] == MANY_ORDERS + len(live)


def test_after_a_restore_later_cursors_are_lost_and_old_holds_expire(deployment, server, shop):
    shop.receive({"MUG": 5})
    hold = shop.given(order("brief", {"MUG": 1}, hold_seconds=1))
    early = shop.events()[0]["id"]
    output_of(server.command("backup", "copy"))
    shop.given(order("lost", {"MUG": 1}))
    late = shop.events()[-1]["id"]
    sleep_past(hold["expires_at"])
    restored = serve_restored(deployment, server, "copy").shop

    wait_until(lambda: restored.available("MUG") == 5, "the hold to expire")
    restored.get("/v1/orders/lost").refused("not_found", 404)
    restored.get("/v1/events", cursor=late).refused("cursor_lost", 410)
    restored.given(*(order(f"new{number}", {"MUG": 1}) for number in range(5)))
    restored.get("/v1/events", cursor=late).refused("cursor_lost", 410)
    assert restored.events(cursor=early) == restored.events()[1:]


def test_the_runbooks_restore_in_place_keeps_the_key(deployment):
    server = deployment.start(admin_key=None)
    key = server.key
    server.shop.receive({"MUG": 5})
    output_of(server.command("backup", "copy"))
    server.shop.receive({"MUG": 1})
    server.stop()
    (server.data / "store").rename(server.folder / "old-store")
    output_of(restore(server, "copy", server.data))

    assert server.start().key == key
    assert server.shop.available("MUG") == 5


def test_a_backup_is_private_and_has_no_key(module_server, good_backup):
    for path in [good_backup, *good_backup.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    for path, content in contents(good_backup).items():
        assert "key" not in path.name and module_server.key.encode() not in content


def test_restoring_leaves_the_backup_as_it_was(module_server, good_backup, tmp_path):
    before = contents(good_backup)
    (result,) = json_lines_of(restore(module_server, good_backup, tmp_path / "data", "--json"))

    assert (result["orders"], result["finding_count"]) == (2_000, 0)
    assert contents(good_backup) == before


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-5])


def zero_the_end(path):
    content = path.read_bytes()
    path.write_bytes(content[:len(content) // 2].ljust(len(content), b"\0"))


def zero_it_all(path):
    path.write_bytes(bytes(path.stat().st_size))


def remove(path):
    path.unlink()


@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, zero_the_end, zero_it_all, remove])
def test_damage_to_any_file_is_refused_and_leaves_nothing(module_server, busy_backup, tmp_path,
                                                          damage):
    names = [path.relative_to(busy_backup) for path, content in contents(busy_backup).items()
             if content]
    assert len(names) > 3
    accepted = []
    for number, name in enumerate(names):
        backup, data = tmp_path / f"backup{number}", tmp_path / f"data{number}"
        shutil.copytree(busy_backup, backup)
        damage(backup / name)
        result = restore(module_server, backup, data)
        if result.returncode != 1 or not result.stderr or list(data.glob("*")):
            accepted.append((str(name), result.stdout, result.stderr))
        shutil.rmtree(backup)

    assert accepted == []


def test_an_unfinished_backup_is_named_as_such(module_server, good_backup, tmp_path):
    shutil.copytree(good_backup / "store", tmp_path / "backup" / "store")
    result = restore(module_server, tmp_path / "backup", tmp_path / "data")

    assert "backup.json" in complaint_of(result, 1)
    assert not (tmp_path / "data").exists()


def test_neither_command_overwrites(module_server, good_backup):
    before = contents(good_backup)

    assert "empty" in complaint_of(module_server.command("backup", good_backup), 2)
    assert "already" in complaint_of(restore(module_server, good_backup, module_server.data), 2)
    assert contents(good_backup) == before
    assert module_server.shop.counters("MUG") == (5_000, 2_000, 0)


def test_only_the_files_that_a_backup_lists_are_served(server, shop):
    backup = shop.post("/v1/backup/start").expect(200)
    path = f"/v1/backup/{backup['id']}/file"
    size = {file["name"]: file["bytes"] for file in backup["files"]}["CURRENT"]
    whole = shop.get(path, name="CURRENT").content

    assert len(whole) == size
    assert shop.get(path, name="CURRENT", offset=3).content == whole[3:]
    assert shop.get(path, name="CURRENT", offset=size + 1).content == b""
    for name in ("absent", ".", "./CURRENT", "../../admin.key.sha256", "../../store/CURRENT"):
        shop.get(path, name=name).refused("not_found", 404)
    for name in (None, "", "CURRENT\0"):
        shop.get(path, name=name).invalid("name")
    shop.get(path, name="CURRENT", offset=-1).invalid("offset")
    with server.client(None) as stranger:
        stranger.get(path, name="CURRENT").refused("unauthorized", 401)


def test_a_backup_is_ended_by_its_end_a_second_backup_or_a_restart(server, shop):
    def start():
        return "/v1/backup/" + shop.post("/v1/backup/start").expect(200)["id"]

    def is_served(backup):
        return shop.get(f"{backup}/file", name="CURRENT").status == 200

    first, second = start(), start()
    shop.post(f"{first}/end")
    assert (is_served(first), is_served(second)) == (False, True)
    shop.post(f"{second}/end").expect(200)
    assert not is_served(second) and not contents(server.data / "staging")

    third = start()
    server.restart()
    assert not is_served(third) and not contents(server.data / "staging")


def test_a_list_of_files_that_leaves_one_out_is_refused(module_server, good_backup, tmp_path):
    backup = shutil.copytree(good_backup, tmp_path / "backup")
    manifest = json.loads((backup / "backup.json").read_text())
    manifest["files"].remove(max(manifest["files"], key=lambda file: file["bytes"]))
    (backup / "backup.json").write_text(json.dumps(manifest) + "\n")

    complaint_of(restore(module_server, backup, tmp_path / "data"), 1)
