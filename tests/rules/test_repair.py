"""The check finds each planted fault, and its plan mends it."""

from collections import Counter

import pytest

from model.views import COUNTERS
from rules.actions import (adjust, clock, count, give_back, order, paid_order, plant, post, restart,
                           sale, ship)
from rules.checks import (alerts, compensation, listed, raised, reply, returns_report, shows, stock,
                          stock_report)
from support.harness import Request

TRADING = [
    ("10 of each", adjust({"A": 10, "B": 10}, id="in"), 201),
    ("a sale", sale("s", skus=["A"], quantity=9), 200),
    ("2 held", order("held", {"A": 2}, sale="s"), 201),
    ("2 come back", give_back(None, {"A": 2}, id="r"), 201),
    ("later", clock(10), None),
]
CHECK = Request("/v1/check")
# The fault, what it is planted in, the finding, and by how much each unit of it changes the truth.
FAULTS = [
    ("on_hand", "A", ("level", "A"), 0), ("reserved", "A", ("level", "A"), 0),
    ("sale_counter", "s", ("sale_counter", "s"), 0), ("ghost_return", "r", ("level", "A"), 1),
    ("ghost_adjustment", "in", ("level", "A"), 1),
]
each_fault = pytest.mark.parametrize("fault, name, finding, gain", FAULTS,
                                     ids=[fault for fault, *_ in FAULTS])


class Operator:
    """Keeps the plan of the last check."""

    def check(self, harness):
        response = harness.request(*CHECK)
        self.plan = response.body["plan"]
        return response

    def repair(self, harness):
        return harness.request(*post("check/repair", plan=self.plan, reason="drift"))


@pytest.fixture
def operator():
    return Operator()


def finds(*findings):
    return reply(ok=not findings, finding_count=len(findings),
                 findings=[{"kind": kind, "subject": subject} for kind, subject in findings])


def says(field, words):
    def check(scene):
        text = scene.response.body["findings"][0][field]
        return words, words if words in text else text

    return check


def movements_add_up(scene):
    sums = Counter()
    for movement in scene.harness.list_all("/v1/movements?sku=A"):
        sums.update({name: movement["after"][name] - movement["before"][name] for name in COUNTERS})
    return stock("A", **sums)(scene)


@each_fault
@pytest.mark.parametrize("units", [3, -1])
def test_a_fault_is_named_alone_and_mended_once_while_sales_go_on(
        story, operator, fault, name, finding, gain, units):
    right = [stock("A", on_hand=11 + gain * units, reserved=2), stock("B", on_hand=10),
             shows("sales/s", taken=3), movements_add_up]
    story(
        *TRADING,
        ("clean", CHECK, 200, finds(), alerts("discrepancy")),
        ("the fault", plant(fault, name, units), None),
        ("found", operator.check, 200, finds(finding),
         listed("alerts", {"kind": "discrepancy", "subject": finding[1], "state": "firing"})),
        ("found again", CHECK, 200, finds(finding), raised("alert")),
        ("a sale meanwhile", paid_order("a", {"A": 1}, sale="s"), 201),
        ("shipped", ship("a"), 200),
        ("repaired", operator.repair, 201, reply(action="repair", target="1", reason="drift"),
         *right),
        ("not twice", operator.repair, "stale_plan", *right, listed("audit?action=repair", {})),
        ("a restart", restart, None),
        ("clean", CHECK, 200, finds(), alerts("discrepancy", "resolved")),
        ("the same fault again", plant(fault, name, units), None),
        ("the old plan is no good", operator.repair, "stale_plan"),
        ("a new incident", operator.check, 200, alerts("discrepancy", "resolved", "firing")),
        ("repaired", operator.repair, 201, stock("A", on_hand=11 + 2 * gain * units, reserved=2),
         movements_add_up),
    )


@each_fault
@pytest.mark.parametrize("units", [3, -1])
def test_a_repair_does_not_undo_a_later_count(story, operator, fault, name, finding, gain, units):
    story(
        *TRADING,
        ("the fault", plant(fault, name, units), None),
        ("counted", count({"A": 20}), 201),
        ("goods in since", adjust({"A": 1}), 201),
        ("found", operator.check, 200, finds(finding),
         *[says("repair", "count it again")] * (fault == "ghost_adjustment")),
        ("repaired", operator.repair, 201, stock("A", on_hand=21, reserved=2), movements_add_up),
    )


@pytest.mark.parametrize("change, status", [
    (count({"A": 20}), 201), (plant("on_hand", "A", 1), None), (plant("on_hand", "B", 1), None)],
    ids=["a count", "the fault grows", "another fault"])
def test_a_stale_plan_changes_nothing(story, operator, change, status):
    story(
        *TRADING,
        ("the fault", plant("on_hand", "A", 3), None),
        ("found", operator.check, 200),
        ("things change", change, status),
        ("stale", operator.repair, "stale_plan", listed("movements?kind=repair"),
         listed("audit?action=repair")),
        ("a new plan", operator.check, 200),
        ("repaired", operator.repair, 201, movements_add_up, stock("B", on_hand=10)),
    )


def test_one_repair_mends_several_faults_and_records_what_it_changed(story, operator):
    story(
        *TRADING,
        ("a ghost", plant("ghost_return", "r", 3), None),
        ("drift", plant("on_hand", "B", -4), None),
        ("a sale's counter", plant("sale_counter", "s", 5), None),
        ("found", operator.check, 200, says("detail", "the return r "),
         finds(("level", "A"), ("level", "B"), ("sale_counter", "s"))),
        ("repaired", operator.repair, 201,
         reply(before={"levels": [{"on_hand": 12}, {"on_hand": 6}],
                       "sale_counters": [{"sale": "s", "taken": 7}]},
               after={"levels": [{"on_hand": 15}, {"on_hand": 10}],
                      "sale_counters": [{"sale": "s", "taken": 2}]}),
         listed("movements?kind=return&reference=r", {"after": {"on_hand": 12}},
                {"before": {"on_hand": 12}, "after": {"on_hand": 15}}),
         returns_report(("r", "A", 5, 5, 0))),
    )


def test_the_stock_report_closes_at_what_a_repair_left(story, operator):
    story(
        ("10 on hand", adjust({"A": 10}), 201),
        ("drift", plant("on_hand", "A", 3), None),
        ("the next period", clock(10), None),
        ("a loss", adjust({"A": -1}), 201),
        ("found", operator.check, 200),
        ("repaired", operator.repair, 201, stock("A", on_hand=9),
         stock_report(("A", "main", 0, 10, 1, 9)),
         listed("reports/stock?since=2030-01-01T00:00:10Z", {"closing": 9})),
    )


@pytest.mark.parametrize("sku_comes_first", [True, False])
def test_a_return_that_lost_its_compensation_gets_another(story, operator, sku_comes_first):
    arrival = ("C arrives", adjust({"C": 1}), 201)
    story(
        *TRADING,
        ("it waits", give_back(None, {"C": 2}, id="lost"), 202),
        ("the fault", plant("lost_compensation", "lost"), None),
        *[arrival] * sku_comes_first,
        ("found", operator.check, 200, finds(("return", "lost"))),
        ("repaired", operator.repair, 201),
        ("not twice", operator.repair, "stale_plan"),
        *[arrival] * (not sku_comes_first),
        ("clean", CHECK, 200, finds(), stock("C", on_hand=3), alerts("discrepancy", "resolved"),
         compensation("lost", state="done"), shows("returns/lost", state="restocked")),
        ("old timers pass", clock(600), None, stock("C", on_hand=3), raised("return")),
    )
