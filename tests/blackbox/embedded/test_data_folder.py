"""A data folder that is damaged, from another release, in use, or put back from a copy."""

import shutil
import struct

import pytest

from support.shop import ids, order

ORDER_IDS = [f"o{number}" for number in range(20)]

# RocksDB's log: each record is a checksum, a length, a type, and then that many bytes.
RECORD_HEADER = struct.Struct("<IHB")


def crash_after_some_orders(server):
    """Returns the log, which is the only copy of them, and where each of its records starts."""
    server.shop.receive({"MUG": 100})
    server.shop.given(*(order(id, {"MUG": 1}) for id in ORDER_IDS))
    server.kill()
    log = max((server.data / "store").glob("*.log"))
    content, starts, position = log.read_bytes(), [], 0
    assert len(content) < 32_768, "past one block, records are split and padded"
    while position < len(content):
        starts.append(position)
        position += RECORD_HEADER.size + RECORD_HEADER.unpack_from(content, position)[1]
    assert len(starts) > len(ORDER_IDS)
    return log, starts


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("offset", [0, 4, 5, 6, 30],
                         ids=["checksum", "low length", "high length", "type", "payload"])
def test_one_corrupt_byte_amid_the_log_is_refused(server, offset):
    log, starts = crash_after_some_orders(server)
    content = bytearray(log.read_bytes())
    content[starts[len(starts) // 2] + offset] ^= 0x40
    log.write_bytes(content)

    # A second try must not find that the first has thrown the damaged part away.
    for _ in range(2):
        assert "corrupt" in server.fail_to_start().lower()


def test_a_last_record_torn_by_a_power_cut_is_dropped_and_the_rest_kept(server):
    log, starts = crash_after_some_orders(server)
    content = log.read_bytes()
    log.write_bytes(content + content[starts[-2]:starts[-1] - 10])

    assert ids(server.start().shop.list("/v1/orders")) == ORDER_IDS


def test_another_format_version_is_refused_and_left_untouched(server):
    server.shop.receive({"MUG": 3})
    server.stop()
    store = server.data / "store"
    own_format = (store / "FORMAT").read_text()
    (store / "FORMAT").write_text("holdfast 9999\n")
    before = contents(store)

    complaint = server.fail_to_start()
    assert "holdfast 9999" in complaint and own_format.strip() in complaint
    assert contents(store) == before
    (store / "FORMAT").write_text(own_format)
    assert server.start().shop.available("MUG") == 3


def test_a_store_that_has_lost_its_files_is_not_taken_for_a_new_one(server):
    server.shop.receive({"MUG": 3})
    server.stop()
    (server.data / "store" / "CURRENT").unlink()

    assert "CURRENT" in server.fail_to_start()


def test_a_second_server_on_one_folder_is_refused_and_harms_nothing(deployment, server):
    server.shop.receive({"MUG": 3})
    second = deployment.add(admin_key="the-second-servers-key")

    assert "another process is using" in second.fail_to_start()
    server.shop.given(order("o", {"MUG": 1}))
    server.admin_key = None
    server.restart()
    assert server.shop.available("MUG") == 2


def test_an_event_cursor_from_before_a_restore_is_lost_even_once_the_feed_regrows(server, shop):
    shop.receive({"MUG": 10})
    shared_cursor = shop.events()[-1]["id"]
    server.stop()
    backup = shutil.copytree(server.data, server.folder / "backup")
    server.start().shop.given(order("forgotten", {"MUG": 1}))
    lost_cursor = shop.events()[-1]["id"]
    server.stop()
    shutil.rmtree(server.data)
    backup.rename(server.data)
    server.start()

    shop.get("/v1/events", cursor=lost_cursor).refused("cursor_lost", 410)
    shop.given(order("new1", {"MUG": 1}), order("new2", {"MUG": 1}))
    shop.get("/v1/events", cursor=lost_cursor).refused("cursor_lost", 410)
    assert [event["subject"] for event in shop.events(cursor=shared_cursor)] == ["new1", "new2"]
