from model.server import DRY_RUN
from rules.actions import (adjust, cancel, clock, confirm, count, dry_run, extend_all, freeze,
                           give_back, item, line, operate, operate_in_bulk, order, paid_order, post,
                           restart, sale, settle_oldest_refund, ship, transfer, warehouse)
from rules.checks import listed
from support.harness import at

GOODS = ("10 on hand", adjust({"A": 10}, id="in"), 201)


def audited(action, *entries):
    return listed(f"audit?action={action}", *entries)


def last(action, before, after, **fields):
    expected = dict(action=action, actor="admin", before=before, after=after, **fields)
    return lambda scene: (expected, scene.harness.list_all("/v1/audit")[-1])


def on_hand(**by_warehouse):
    return {"levels": [{"sku": "A", "warehouse": name, "on_hand": units}
                       for name, units in by_warehouse.items()]}


def test_settings_are_audited_as_they_were_and_as_they_were_left(story):
    story(
        ("a new item", item("A", name="Mug"), 200,
         last("set_item", None, {"name": "Mug"}, target="A", at=at(0))),
        ("later", clock(5), None),
        ("changed", item("A", safety_stock=2), 200,
         last("set_item", {"safety_stock": 0}, {"name": "Mug", "safety_stock": 2}, at=at(5))),
        ("a warehouse", warehouse("east"), 200,
         last("set_warehouse", None, {"priority": 100}, target="east")),
        ("changed", warehouse("east", priority=1), 200,
         last("set_warehouse", {"priority": 100}, {"priority": 1})),
        ("a sale", sale("s", skus=["A"], quantity=5), 200,
         last("set_sale", None, {"quantity": 5}, target="s")),
        ("changed", sale("s", skus=["A"], quantity=6), 200,
         last("set_sale", {"quantity": 5}, {"quantity": 6})),
        ("holds extended", extend_all(100), 200,
         last("extend_holds", None, {"expires_at": at(100)}, target="holds")),
        ("further", extend_all(200), 200,
         last("extend_holds", {"expires_at": at(100)}, {"expires_at": at(200)})),
        ("entries survive a restart", restart, None,
         listed("audit?target=A", {"at": at(0)}, {"at": at(5)}),
         listed("audit?until=2030-01-01T00:00:05Z", {"target": "A"}), listed("audit?actor=nobody")),
        ("none can be written", post("audit", action="count"), "method_not_allowed"),
    )


def test_goods_freezes_and_refunds_are_audited(story):
    story(
        (*GOODS, last("adjust", on_hand(main=0), {"state": "applied", **on_hand(main=10)},
                      target="in", reason="purchase")),
        ("a count", count({"A": 8}, id="c"), 201,
         last("count", on_hand(main=10), on_hand(main=8), target="c")),
        ("a warehouse", warehouse("west"), 200),
        ("a transfer", transfer({"A": 3}, "main", "west"), 201,
         last("transfer", on_hand(main=8, west=0), on_hand(main=5, west=3))),
        ("a freeze", freeze("f", 60), 201,
         last("start_freeze", None, {"state": "active"}, target="f")),
        ("goods wait", adjust({"A": 1}, "main"), 202, last("adjust", None, {"state": "pending"})),
        ("ended", post("freezes/f/end"), 200, last(
            "end_freeze", {"state": "active", **on_hand(main=5)},
            {"state": "ended", **on_hand(main=6)}, target="f")),
        ("an order", order("a", {"A": 1}), 201),
        ("cancelled", cancel("a"), 200),
        ("paid late", confirm("a", "p"), "refund_due"),
        ("settled", settle_oldest_refund, 200,
         last("settle_refund", {"state": "due"}, {"state": "settled", "order": "a"})),
    )


def test_retry_force_and_discard_are_audited_one_entry_to_a_compensation(story):
    story(
        GOODS,
        ("paid", paid_order("a", {"A": 3}), 201),
        *(("back early", give_back("a", {"A": 1}, id=name), 202) for name in "rst"),
        ("a dry run", operate("retry", "r", DRY_RUN), 200, audited("retry")),
        ("a retry", operate("retry", "r"), 200,
         last("retry", {"attempts": 0}, {"attempts": 1}, reason="looked into"),
         lambda scene: audited("retry", {"target": scene.response.body["id"]})(scene)),
        ("forced in bulk", operate_in_bulk("force", "r", "s"), 200, audited("force", *(
            {"before": {"reference": name, "state": "pending", **on_hand(main=units)},
             "after": {"state": "done", **on_hand(main=units + 1)}}
            for name, units in [("r", 10), ("s", 11)]))),
        ("discarded", operate("discard", "t"), 200,
         last("discard", {"state": "pending"}, {"state": "discarded", "levels": None})),
    )


def test_refusals_repeats_dry_runs_timers_and_the_shops_traffic_leave_no_entry(story):
    once = [adjust({"A": 10}), count({"A": 10}), warehouse("east"),
            transfer({"A": 1}, "main", "east"), freeze("f", 60, "east")]
    story(
        *(("audited", request, 200 if "id" not in request.body else 201) for request in once),
        *(("a repeat", request, 200) for request in once if "id" in request.body),
        ("a refusal", adjust({"A": -99}, "main"), "out_of_stock"),
        ("another", count([line("A", 1, warehouse="main", expected_on_hand=1)]), "stale_count"),
        ("a dry run", dry_run(adjust({"A": 1}, "main")), 201),
        ("another", dry_run(item("A", paused=True)), 200),
        ("the freeze runs out", clock(60), None),
        ("ending it again", post("freezes/f/end"), 200),
        ("an order", paid_order("a", {"A": 1}), 201),
        ("shipped", ship("a"), 200),
        ("returned", give_back("a", {"A": 1}), 201, listed("audit", *(
            {"action": action}
            for action in "adjust count set_warehouse transfer start_freeze".split()))),
    )
