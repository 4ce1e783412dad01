"""/v1/batch answers as if its requests were sent one after another."""

from support.shop import action, adjustment, batch, ids, order, statuses


def outcomes(responses):
    return [(response["status"], response["body"].get("code")) for response in responses]


def test_each_request_sees_those_before_it_and_fails_alone(shop):
    dry_path, dry_body = order("dry", {"MUG": 1})
    story = [
        (adjustment("a", {"MUG": 2}), 201, None),
        (order("o", {"MUG": 1}), 201, None),
        (order("o", {"MUG": 1}), 200, None),
        (order("o", {"MUG": 2}), 422, "id_reused"),
        (order("greedy", {"MUG": 2}), 409, "out_of_stock"),
        (order("bad", {"MUG": -1}), 400, "invalid_request"),
        (("/v1/orders", [1]), 400, "invalid_request"),
        (("/v1/nowhere", {}), 404, "not_found"),
        (batch([order("inner", {"MUG": 1})]), 400, "invalid_request"),
        ((f"{dry_path}?dry_run=true", dry_body), 201, None),
        (order("last", {"MUG": 1}), 201, None),
        (order("patient", {"MUG": 1}, wait_seconds=600), 202, None),
        (("/v1/orders/o/confirm", None), 200, None),
        (action("o", "ship", id="s"), 200, None),
    ]
    responses = shop.send_batch(write for write, _, _ in story)

    assert outcomes(responses) == [(status, code) for _, status, code in story]
    assert responses[1]["body"]["state"] == "reserved"
    assert responses[5]["body"]["field"] == "lines[0].quantity"
    assert ids(shop.list("/v1/orders")) == ["o", "last", "patient"]
    assert shop.counters("MUG") == (1, 1, 0)


def test_a_malformed_batch_is_refused_whole(shop):
    path, body = batch([adjustment("a", {"MUG": 2})])

    shop.post(path, {"requests": [*body["requests"], {"body": {}}]}).invalid("requests[1].path")
    assert shop.list("/v1/stock") == []


def test_in_a_dry_batch_requests_see_each_other_and_none_is_kept(shop):
    before = shop.snapshot()
    writes = [adjustment("a", {"MUG": 3_000})]
    writes += [order(number, {"MUG": 1}) for number in range(3_001)]
    responses = shop.send_batch(writes, dry_run="true")

    assert outcomes(responses) == [(201, None)] * 3_001 + [(409, "out_of_stock")]
    assert shop.snapshot() == before


def test_the_largest_batch_keeps_its_order_and_can_be_sent_again(shop):
    shop.receive({"MUG": 10_000})
    is_bad = [number % 7 == 0 for number in range(10_000)]
    writes = [order(number, {"MUG": 0 if bad else 1}) for number, bad in enumerate(is_bad)]

    for status in (201, 200):
        assert [(r["status"], r["body"].get("id")) for r in shop.send_batch(writes)] == [
            (400, None) if bad else (status, str(number)) for number, bad in enumerate(is_bad)]
    assert shop.available("MUG") == sum(is_bad)


def test_batches_that_race_sell_exactly_what_there_is(shop):
    shop.receive({"MUG": 5_000})
    replies = shop.race(batch(order(f"{till}-{number}", {"MUG": 1}) for number in range(3_000))
                        for till in range(3))

    assert statuses(replies) == {200: 3}
    answers = [response["status"] for reply in replies for response in reply.body["responses"]]
    assert (answers.count(201), answers.count(409)) == (5_000, 4_000)


def test_past_the_reply_limit_the_rest_get_503_and_are_not_run(shop):
    basket = {f"{number:0>128}": 1 for number in range(1_000)}
    shop.receive(basket)
    shop.given(order("large", basket, confirm=True))
    writes = [action("large", "confirm")] * 400 + [adjustment("last", {"MUG": 1})]
    answers = outcomes(shop.send_batch(writes))

    answered = answers.count((200, None))
    assert 0 < answered < 400
    assert answers[answered:] == [(503, "unavailable")] * (401 - answered)
    shop.get("/v1/adjustments/last").refused("not_found", 404)
