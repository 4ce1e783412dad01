import pytest

from model.server import COMMANDS, DRY_RUN, route_of
from simulation.seeds import DEFAULT_SEEDS, SEEDS
from simulation.workload import Restart

# All but those of the HTTP layer, and the two of high limits, which rules/test_limits.py reaches.
REFUSALS = """invalid_request not_found id_reused out_of_stock unknown_sku unknown_warehouse
    warehouse_required kit_has_no_stock stale_count inventory_locked item_paused item_in_use
    sale_closed customer_required limit_exceeded sale_sold_out order_cancelled wrong_state
    exceeds_order stale_version refund_due""".split()
EVENTS = {
    "order": """reserved waiting confirmed extended amended lines_cancelled partly_shipped shipped
        cancelled expired refund_due refund_settled""",
    "stock": "low sold_out back_in_stock shortage",
    "adjustment": "applied pending failed discarded",
    "return": "restocked pending failed discarded",
    "count": "applied", "transfer": "applied", "freeze": "started ended", "holds": "extended",
    "item": "changed", "warehouse": "changed", "sale": "changed",
}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_server_does_what_the_model_does_and_keeps_its_promises(record, seed):
    record(seed)


def features_of(recording):
    for step, response in zip(recording.steps, recording.responses):
        if response is None:
            yield type(step)
        elif response.status >= 400:
            yield response.body["code"]
        elif step.target.endswith(DRY_RUN):
            yield "dry run"
        else:
            yield route_of(step.target)[0]
            yield route_of(step.target)[0], response.status
            if response.body.get("forced"):
                yield "forced", response.body["cause"]
    previous_by_subject = {}
    for event in recording.events:
        name = event["type"].removeprefix("holdfast.")
        yield name
        yield previous_by_subject.get(event["subject"]), name
        previous_by_subject[event["subject"]] = name
        yield event["data"].get("cause")
        yield from (line.get("result") for line in event["data"].get("lines", []))


def test_the_default_seeds_reach_every_command_refusal_and_event(record):
    reached = {feature for seed in DEFAULT_SEEDS for feature in features_of(record(seed))}
    wanted = [
        *COMMANDS, *REFUSALS, Restart, "dry run",
        *(f"{kind}.{name}" for kind, names in EVENTS.items() for name in names.split()),
        *((f"/v1/{repeated}", 200)
          for repeated in "orders adjustments returns counts transfers freezes".split()),
        "stock_gone", "second_payment", "stale", "untracked",
        ("order.waiting", "order.reserved"), ("order.waiting", "order.expired"),
        ("order.expired", "order.confirmed"), ("return.pending", "return.restocked"),
        ("adjustment.pending", "adjustment.applied"),
        *(("forced", cause) for cause in ("warehouse_frozen", "unknown_sku", "shipment_missing"))]
    assert [feature for feature in wanted if feature not in reached] == []
