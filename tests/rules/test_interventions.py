"""Retry, force and discard."""

import pytest

from model.server import DRY_RUN
from rules.actions import (adjust, amend, batch, cancel, cancel_lines, clock, freeze, give_back,
                           kit, next_retry, operate, operate_in_bulk, paid_order, post, restart,
                           ship, waiting_order, warehouse)
from rules.checks import (compensation, in_warehouses, listed, raised, reply, shows, states, stock)

GOODS = ("10 of each", adjust({"A": 10, "B": 10}), 201)
RETURN = give_back(None, {"A": 1, "C": 2}, id="r")
WAYS_TO = {
    "pending": [],
    "failed": [("five retries", next_retry("r", 5), None)],
    "done": [("forced", operate("force", "r"), 200)],
    "discarded": [("discarded", operate("discard", "r"), 200)],
}
RETURN_STATES = {"pending": "pending", "done": "restocked", "discarded": "discarded"}
FORCED_EARLY = [
    ("2 paid", paid_order("a", {"A": 2}), 201),
    ("1 comes back early", give_back("a", {"A": 1}, id="r"), 202),
    ("forced", operate("force", "r"), 200, reply(state="done", forced=True),
     stock("A", on_hand=11, committed=2), shows("orders/a", lines=[{"returned": 1}])),
]


@pytest.mark.parametrize("send", [operate, operate_in_bulk])
@pytest.mark.parametrize("verb", ["retry", "force", "discard"])
@pytest.mark.parametrize("before", WAYS_TO)
def test_each_action_in_each_state_restocks_at_most_once(story, before, verb, send):
    after = before if before in ("done", "discarded") else {
        "retry": "pending", "force": "done", "discard": "discarded"}[verb]
    answer = reply(state=after) if send is operate else reply(items=[{"state": after}])
    on_hand = stock("A", on_hand=10 + (after == "done"))
    story(
        GOODS,
        ("it waits for C", RETURN, 202),
        *WAYS_TO[before],
        ("the action", send(verb, "r"), 200, answer, on_hand,
         raised("return", *[f"{RETURN_STATES[after]} r"] * (after != before))),
        ("again", send(verb, "r"), 200, answer, on_hand, raised("return")),
        ("a restart", restart, None),
        ("the return again", RETURN, 200, reply(state=RETURN_STATES[after]), on_hand),
        ("C arrives", adjust({"C": 5}), 201),
        ("old timers pass", clock(86400), None,
         stock("A", on_hand=10 if after == "discarded" else 11),
         stock("C", on_hand=5 if after == "discarded" else 7)),
    )


def test_a_failed_one_that_only_has_to_wait_gets_five_new_retries(story):
    story(
        GOODS,
        ("it waits", RETURN, 202),
        ("it fails", next_retry("r", 5), None),
        ("a retry", operate("retry", "r"), 200, reply(state="pending", attempts=6)),
        ("four more", next_retry("r", 4), None, compensation("r", state="pending", attempts=10)),
        ("the fifth", next_retry("r"), None, compensation("r", state="failed", attempts=11)),
        ("C arrives", adjust({"C": 1}), 201),
        ("a retry works", operate("retry", "r"), 200, reply(state="done", forced=False),
         stock("C", on_hand=3)),
    )


@pytest.mark.parametrize("verb", ["retry", "force"])
@pytest.mark.parametrize("ships_first", [True, False])
def test_a_failed_return_stays_failed_if_another_brought_its_units(story, verb, ships_first):
    shipment = ("shipped", ship("a"), 200)
    story(
        GOODS,
        ("paid", paid_order("a", {"A": 2}), 201),
        ("back early", give_back("a", {"A": 2}, id="r"), 202),
        ("it gives up", next_retry("r", 5), None, compensation("r", cause="shipment_missing")),
        *[shipment] * ships_first,
        ("entered anew", give_back("a", {"A": 2}, id="s"), 201 if ships_first else 202),
        ("the first", operate(verb, "r"), 200,
         reply(state="failed", cause="order_changed", forced=False)),
        *[shipment] * (not ships_first),
        ("no third", give_back("a", {"A": 1}), "exceeds_order", stock("A", on_hand=10),
         shows("returns/s", state="restocked"), shows("orders/a", lines=[{"returned": 2}])),
    )


def test_a_return_claims_its_units_only_while_it_is_pending(story):
    story(
        GOODS,
        ("paid", paid_order("a", {"A": 1}), 201),
        ("back early", give_back("a", {"A": 1}, id="r"), 202),
        ("it gives up", next_retry("r", 5), None),
        ("pending again", operate("retry", "r"), 200, reply(state="pending")),
        ("claimed", give_back("a", {"A": 1}), "exceeds_order"),
        ("discarded", operate("discard", "r"), 200),
        ("free", give_back("a", {"A": 1}, id="s"), 202),
        ("that gives up too", next_retry("s", 5), None),
        ("discarding it frees no more", operate("discard", "s"), 200),
        ("shipped", ship("a"), 200, stock("A", on_hand=9)),
        ("two", give_back("a", {"A": 2}), "exceeds_order"),
        ("one", give_back("a", {"A": 1}), 201, stock("A", on_hand=10)),
    )


def test_force_ahead_of_a_shipment_that_then_comes(story):
    story(
        GOODS, *FORCED_EARLY,
        ("shipped", ship("a"), 200, stock("A", on_hand=9, committed=0), raised("return")),
        ("two more", give_back("a", {"A": 2}), "exceeds_order"),
        ("the other", give_back("a", {"A": 1}), 201, stock("A", on_hand=10)),
    )


def test_force_ahead_of_a_shipment_from_another_warehouse(story):
    story(
        GOODS, *FORCED_EARLY,
        ("a second warehouse", warehouse("east"), 200),
        ("goods in it", adjust({"A": 2}, "east"), 201),
        ("shipped from it", ship("a", warehouse="east"), 200, stock("A", committed=0),
         in_warehouses("A", "on_hand", main=11, east=0)),
        ("the other", give_back("a", {"A": 1}), 201, in_warehouses("A", "on_hand", east=1)),
        ("no third", give_back("a", {"A": 1}), "exceeds_order", stock("A", on_hand=12)),
    )


def test_units_forced_back_cannot_be_cancelled_or_amended_away(story):
    story(
        GOODS, *FORCED_EARLY,
        ("whole", cancel("a"), "exceeds_order"),
        ("by line", cancel_lines("a", {"A": 2}), "exceeds_order"),
        ("amended", amend("a", 1, {"A": 0}), "exceeds_order", stock("A", committed=2)),
        ("the other unit can", cancel_lines("a", {"A": 1}), 200),
        ("shipped", ship("a"), 200, stock("A", on_hand=10, committed=0)),
    )


def test_force_restocks_a_kit_by_component_with_a_snapshot(story):
    story(
        GOODS,
        ("a kit", kit("KIT", A=2, B=1), 200),
        ("2 paid", paid_order("a", {"KIT": 2}), 201),
        ("1 back early", give_back("a", {"KIT": 1}, id="r"), 202),
        ("forced", operate("force", "r"), 200, reply(snapshot=[
            {"sku": "A", "warehouse": "main", "before": {"on_hand": 10, "committed": 4},
             "after": {"on_hand": 12, "committed": 4}},
            {"sku": "B", "warehouse": "main", "before": {"on_hand": 10},
             "after": {"on_hand": 11}}])),
        ("a component, early", give_back("a", {"B": 1}, id="s"), 202),
        ("forced too", operate("force", "s"), 200, stock("B", on_hand=12)),
        ("so neither kit can go", cancel_lines("a", {"KIT": 1}), "exceeds_order"),
        ("shipped", ship("a"), 200, stock("A", on_hand=8), stock("B", on_hand=10)),
        ("the rest", give_back("a", {"A": 2}), 201, shows("orders/a", lines=[{"returned": 2}])),
    )


def test_force_overrides_a_freeze_but_never_goes_below_zero(story):
    story(
        GOODS,
        ("main freezes", freeze("f", 60), 201),
        ("a loss", adjust({"A": -13}, id="x"), 202),
        ("a purchase", adjust({"A": 3, "B": 3}, id="y"), 202),
        ("someone waits", waiting_order("w", {"B": 13}), 202),
        ("too much", operate("force", "x"), 200, reply(state="failed", cause="out_of_stock")),
        ("a dry run", operate("force", "y", DRY_RUN), 200, reply(state="done"),
         compensation("y", state="pending"), stock("A", on_hand=10)),
        ("for real", operate("force", "y"), 200, stock("A", on_hand=13), states(w="reserved")),
        ("a retry waits for the thaw", operate("retry", "x"), 200, reply(state="pending")),
        ("the thaw applies each once", clock(60), None, raised("adjustment", "applied x"),
         stock("A", on_hand=0), stock("B", on_hand=13)),
    )


def test_bulk_actions_are_refused_whole_and_count_a_doubled_id_once(story):
    story(
        GOODS,
        ("one waits for C", give_back(None, {"C": 1}, id="r"), 202),
        ("so does another", give_back(None, {"C": 2}, id="s"), 202),
        ("and a third", give_back(None, {"C": 4}, id="t"), 202),
        ("an unknown id", operate_in_bulk("force", "r", other_ids=["none"]), "not_found",
         compensation("r", state="pending"), listed("audit?action=force")),
        ("alone", post("compensations/none/force", reason="x"), "not_found"),
        ("1,001 ids", operate_in_bulk("force", "r", other_ids=map(str, range(1000))),
         "invalid_request"),
        ("the SKU that it makes wakes the third", operate_in_bulk("force", "r", "s", "r"), 200,
         stock("C", on_hand=7), raised("return", "restocked r", "restocked s", "restocked t"),
         compensation("t", state="done", forced=False)),
    )


def test_a_bulk_action_on_too_many_lines_is_refused_whole(story):
    goods = {f"S{number}": 1 for number in range(5_000)}
    story(
        ("five returns of unknown goods", batch(give_back(None, goods) for _ in range(5)), 200),
        ("25,000 lines", post("compensations/discard", ids=[1, 2, 3, 4, 5], reason="typo"),
         "too_many", listed("compensations?state=discarded")),
        ("20,000", post("compensations/discard", ids=[1, 2, 3, 4], reason="typo"), 200),
    )
