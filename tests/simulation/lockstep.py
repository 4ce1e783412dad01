"""Runs a workload on the server and the model together, one step at a time."""

from model import views
from model.server import DRY_RUN, ModelServer, route_of
from simulation import promises
from simulation.recording import Recording, modelled, whole_state
from simulation.workload import Restart, SetClock
from support.harness import START, Request, differences


def by_subject(events):
    """The docs promise no order among the subjects of one request, nor among its stock events."""
    return sorted(events, key=lambda event: (
        event[1], event[0] if event[0].startswith("stock.") else event[0].split(".")[0]))


def by_sku(body):
    """The docs leave open the order of shortfalls."""
    if "shortfalls" not in body:
        return body
    skus = sorted({shortfall["sku"] for shortfall in body["shortfalls"]})
    return body | {"shortfalls": [{"sku": sku} for sku in skus]}


def assert_matches(expected, got, what):
    found = differences(expected, got)
    assert not found, f"{what}: {'; '.join(found)}"


class Lockstep:
    def __init__(self, server):
        self.server = server
        self.model = ModelServer(START)
        self.recording = Recording()
        self.stock = {}

    def run(self, steps):
        try:
            for step in steps:
                self.take(step)
            self.compare_lists()
            self.recording.end_state = whole_state(self.server)
            promises.check_no_drift(self.server)
        except AssertionError as error:
            error.add_note(f"After {len(self.recording.steps)} steps. The last were:")
            for step in self.recording.steps[-5:]:
                error.add_note(f"  {step!r}")
            raise
        return self.recording

    def take(self, step):
        self.recording.steps.append(step)
        response, before = None, self.stock
        if isinstance(step, SetClock):
            self.model.set_clock(step.now)
            self.server.set_clock(step.now)
            self.server.run_timers()
        elif isinstance(step, Restart):
            acknowledged = whole_state(self.server)
            self.server.restart()
            assert whole_state(self.server) == acknowledged
            self.compare_lists()
        else:
            response = self.compare_reply(step)
        self.recording.responses.append(response)
        self.stock = self.compare_stock()
        events = self.compare_events()
        if response:
            limits = {sku: item.backorder_limit for sku, item in self.model.shop.items.items()}
            promises.check_no_oversell(step, before, self.stock, limits)
            promises.check_no_false_sell_out(step, response, before)
            promises.check_no_trace(step, response, before, self.stock, events)

    def compare_reply(self, request):
        allowed = self.model.post(*request)
        response = self.server.request(*request)
        found = [differences(list(reply), [response.status, by_sku(response.body)])
                 for reply in allowed]
        assert not all(found), f"reply: {min(found, key=len)}\n{response}\nallowed: {allowed}"
        if response.body.get("code") == "refund_due" and not request.target.endswith(DRY_RUN):
            _, (order_id,) = route_of(request.target)
            self.model.name_refund(order_id, request.body.get("payment"), response.body["refund"])
        return response

    def compare_stock(self):
        shop = self.model.shop
        skus = [*shop.items, "UNKNOWN"]
        availability, *stocks = self.server.send(
            [Request("/v1/availability?sku=" + "&sku=".join(skus))]
            + [Request(f"/v1/stock/{sku}") for sku in shop.levels])
        stocks = {sku: stock.body for sku, stock in zip(shop.levels, stocks)}
        assert_matches({sku: views.stock(shop, sku) for sku in stocks}, stocks, "stock")
        assert_matches([{"sku": sku, "available": views.availability(shop, sku)} for sku in skus],
                       availability.body["items"], "availability")
        return stocks

    def compare_events(self):
        events = modelled(self.server.new_events())
        self.recording.events += events
        got = [(event["type"].removeprefix("holdfast."), event["subject"]) for event in events]
        assert_matches(by_subject(self.model.new_events()), by_subject(got), "events")
        return events

    def compare_lists(self):
        expected = self.model.lists()
        got = {target: self.server.list_all(target) for target in expected}
        assert_matches(expected, got, "lists")
