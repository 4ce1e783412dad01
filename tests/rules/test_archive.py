from rules.actions import adjust, clock, compensation_of, give_back, operate, restart
from rules.checks import compensation, listed, reply, shows, stock
from support.harness import at

MONTH = 30 * 86400
RETURN = give_back(None, {"C": 2}, id="r")


def test_a_finished_compensation_is_archived_after_thirty_days_and_still_counts(story, harness):
    story(
        ("goods", adjust({"A": 1}), 201),
        ("one waits", RETURN, 202),
        ("another", give_back(None, {"D": 1}, id="s"), 202),
        ("one that stays pending", give_back(None, {"E": 1}, id="t"), 202),
        ("later", clock(10), None),
        ("done", adjust({"C": 1}), 201, compensation("r", finished_at=at(10))),
        ("later still", clock(20), None),
        ("discarded", operate("discard", "s"), 200, reply(finished_at=at(20))),
        ("a restart", restart, None),
        ("just before", clock(MONTH + 9.999), None, listed("compensations?archived=true")),
        ("the first", clock(MONTH + 10), None,
         listed("compensations?archived=true", {"reference": "r", "archived": True}),
         listed("compensations", {"reference": "s"}, {"reference": "t"}),
         listed("compensations?state=done"), listed("compensations?sku=C")),
        ("the second", clock(MONTH + 20), None, listed("compensations", {"reference": "t"}),
         listed("compensations?archived=true&state=discarded", {"reference": "s"})),
    )
    story(
        ("a repeat", RETURN, 200, reply(state="restocked"), stock("C", on_hand=3),
         shows(f"compensations/{compensation_of(harness, 'r')['id']}", state="done")),
        ("its id, reused", give_back(None, {"C": 3}, id="r"), "id_reused"),
        ("forced", operate("force", "r"), 200, reply(archived=True, forced=False),
         stock("C", on_hand=3)),
    )
