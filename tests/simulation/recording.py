"""What a run did and left behind, for other runs of the same steps to be compared with."""

from dataclasses import dataclass, field

from support.harness import Request

MODELLED_EVENTS = {"order", "stock", "adjustment", "return", "count", "transfer", "freeze", "item",
                   "warehouse", "sale", "holds"}
LISTS = ["stock", "orders", "movements", "items", "warehouses", "sales", "adjustments", "returns",
         "counts", "transfers", "freezes", "refunds?state=due", "refunds?state=settled"]


@dataclass
class Recording:
    steps: list = field(default_factory=list)
    responses: list = field(default_factory=list)  # None for a step that is not a request.
    events: list = field(default_factory=list)
    end_state: dict = None

    def in_batches(self, size):
        """(step, None) for a clock move or a restart, else (requests, their responses)."""
        groups = []
        for step, response in zip(self.steps, self.responses):
            if not isinstance(step, Request):
                groups.append((step, None))
                continue
            if not groups or groups[-1][1] is None or len(groups[-1][0]) == size:
                groups.append(([], []))
            groups[-1][0].append(step)
            groups[-1][1].append(response)
        return groups


def modelled(events):
    """Drops each event's id too, which names the batch that it was in."""
    return [event | {"id": None} for event in events
            if event["type"].split(".")[1] in MODELLED_EVENTS]


def whole_state(server):
    state = {name: server.list_all(f"/v1/{name}") for name in LISTS}
    # The times of retries have jitter.
    state["compensations"] = [(each["id"], each["reference"], each["state"])
                              for each in server.list_all("/v1/compensations")]
    return state
