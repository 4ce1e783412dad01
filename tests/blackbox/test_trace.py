"""`holdfast trace`: one timeline of an order, return or adjustment."""

from support.commands import complaint_of, json_lines_of, output_of
from support.shop import action, adjustment, goods_back, order


def trace(server, id):
    (traced,) = json_lines_of(server.command("trace", id, "--json"))
    assert traced == server.shop.show("trace", id) and traced["truncated"] is False
    times = [entry["at"] for entry in traced["timeline"]]
    assert times == sorted(times)
    return traced


def entries(traced, kind, field):
    return [entry["data"][field] for entry in traced["timeline"] if entry["kind"] == kind]


def test_an_orders_timeline_has_its_returns_and_refunds_and_no_others(server, shop):
    shop.receive({"MUG": 5})
    shop.given(order("o", {"MUG": 2}), action("o", "confirm", payment="p1"),
               order("other", {"MUG": 1}), goods_back("r", {"MUG": 1}, order="o"))
    refund = shop.send(action("o", "confirm", payment="p2")).refused("refund_due")["refund"]
    (waiting,) = shop.list("/v1/compensations")
    shop.given((f"/v1/compensations/{waiting['id']}/force", {"reason": "seen on the shelf"}),
               action("o", "ship", id="s"), (f"/v1/refunds/{refund}/settle", {}))
    traced = trace(server, "o")

    assert traced["order"] == shop.show("orders", "o")
    assert entries(traced, "movement", "kind") == ["reserve", "confirm", "return", "ship"]
    assert entries(traced, "event", "type") == [
        event["type"] for event in shop.events() if event["subject"] in ("o", "r")]
    assert entries(traced, "compensation", "id") == [waiting["id"]]
    assert entries(traced, "audit", "action") == ["force", "settle_refund"]
    assert entries(trace(server, "r"), "movement", "kind") == ["return"]
    text = output_of(server.command("trace", "o"))
    assert all(entry["summary"] in text for entry in traced["timeline"])


def test_a_pending_return_says_what_it_waits_for(server, shop):
    shop.given(goods_back("r/1 茶?", {"KETTLE": 1}))
    (waiting,) = shop.list("/v1/compensations")

    assert trace(server, "r/1 茶?")["return"]["state"] == "pending"
    assert waiting["last_error"] in output_of(server.command("trace", "r/1 茶?"))


def test_things_that_share_an_id_are_each_shown_once(server, shop):
    shop.given(adjustment("x", {"MUG": 5}), order("x", {"MUG": 1}, confirm=True),
               action("x", "ship", id="x"), goods_back("x", {"MUG": 1}, order="x"))
    traced = trace(server, "x")

    assert all(traced[kind]["id"] == "x" for kind in ("order", "return", "adjustment"))
    assert entries(traced, "movement", "id") == [
        movement["id"] for movement in shop.list("/v1/movements")]
    assert entries(traced, "audit", "action") == ["adjust"]


def test_an_unknown_id_exits_1(server):
    assert "nothing-here" in complaint_of(server.command("trace", "nothing-here"), 1)
