"""/openapi.json tells the truth about the server, and tools can use it."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.api_tour import take_tour
from support.clock import from_now
from support.deployment import Deployment
from support.openapi import Document, RecordingShop
from support.raw_http import RawConnection
from support.receiver import Receiver
from support.server import isolated_environment
from support.shop import order

pytestmark = pytest.mark.one_store

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "tests/node/node_modules"

# They ignore their query.
PROBES = {"GET /metrics", "GET /openapi.json", "GET /healthz", "GET /readyz"}


@pytest.fixture(scope="module")
def shop(module_server):
    return module_server.shop


@pytest.fixture(scope="module")
def document(shop):
    return Document(shop.get("/openapi.json").content)


@pytest.fixture(scope="module")
def hook():
    with closing(Receiver().listen()) as receiver:
        yield receiver


@pytest.fixture(scope="module")
def tour(document, hook, tmp_path_factory):
    """Its exchanges, each with its route."""
    folder = tmp_path_factory.mktemp("tour")
    with Deployment(folder) as deployment:
        server = deployment.start(compensate_warehouse="main")
        with closing(RecordingShop(server)) as shop:
            take_tour(shop, server, hook)
    shutil.rmtree(folder / "data")
    return [(document.route_of(exchange), exchange) for exchange in shop.exchanges]


@pytest.fixture(scope="module")
def accepted(tour):
    """For each route, an exchange that succeeded."""
    return {route: exchange for route, exchange in tour if exchange.reply.status < 300}


def send(shop, route, body=None, /, **query):
    method, pattern = route.split()
    return shop.request(method, re.sub(r"\{\w+\}", "unknown", pattern), body, **query)


def complaint(reply):
    """What a 400 says, in either form of error."""
    return reply.body.get("detail") or reply.body["message"] if reply.status == 400 else ""


def run_node(folder, *arguments, **variables):
    result = subprocess.run(["node", *arguments], cwd=folder, capture_output=True, text=True,
                            env=isolated_environment(folder, **variables), timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_every_route_has_a_description_and_every_description_a_route(document):
    described = [route for topic in (ROOT / "src/api/openapi/topics").glob("*.json")
                 for route in json.loads(topic.read_text())["operations"]]
    assert sorted(described) == sorted(document.operations)
    assert len({each["operationId"] for each in document.operations.values()}) == len(described)
    assert all(each["summary"] for each in document.operations.values())


def test_every_error_code_and_event_type_is_described(document):
    responses = document.root["components"]["responses"]
    assert list(responses) == document.schemas["ErrorCode"]["enum"]
    assert [code for code in responses if not responses[code]["description"].endswith(".")] == []
    assert (set(document.schemas["Event"]["discriminator"]["mapping"])
            == set(document.schemas["EventType"]["enum"]))


def test_the_tour_meets_every_operation_event_and_business_refusal(document, tour, accepted):
    assert set(accepted) == set(document.operations)
    events = {event["type"] for route, exchange in tour if route == "GET /v1/events"
              for event in exchange.reply.body.get("items", [])}
    assert events == set(document.schemas["EventType"]["enum"])
    met = {exchange.reply.body["code"] for _, exchange in tour if exchange.reply.status >= 400}
    assert set(document.schemas["ErrorCode"]["enum"]) - met == {
        "unauthorized", "forbidden", "method_not_allowed", "request_timeout", "too_large",
        "unavailable"}, "only those that the tests below meet"


def test_real_requests_and_replies_are_as_described(document, tour):
    for route, exchange in tour:
        document.require_request(route, exchange)
        document.require_reply(route, exchange.reply)


def test_a_member_that_is_not_described_would_be_noticed(document, accepted):
    reply = json.loads(accepted["GET /v1/orders/{id}"].reply.content)
    reply["lines"][0]["colour"] = "red"
    with pytest.raises(AssertionError, match="colour"):
        document.require_valid(reply, document.schemas["Order"], "an order")


def test_what_a_webhook_gets_is_as_described(document, tour, hook):
    described = document.root["webhooks"]["event"]["post"]
    content = described["requestBody"]["content"]
    assert {request.headers["content-type"] for request in hook.requests} == set(content)
    for request in hook.requests:
        assert all(header["name"] in request.headers for header in described["parameters"])
        document.require_valid(json.loads(request.body),
                               content[request.headers["content-type"]]["schema"], "a webhook")


def test_each_operation_admits_the_roles_that_it_names(document, module_server, shop):
    for role in [None, *document.schemas["Role"]["enum"]]:
        key = role and shop.given(("/v1/keys", {"id": f"a-{role}", "role": role}))["secret"]
        with module_server.client(key) as client:
            for route, operation in document.operations.items():
                reply = send(client, route, unknown=1)
                document.require_reply(route, reply)
                if operation.get("security") == [] or role in operation["x-roles"]:
                    assert reply.status == (200 if route in PROBES else 400), (route, role)
                else:
                    assert reply.status == (403 if role else 401), (route, role)


def test_the_answer_for_an_unknown_name_is_as_described(document, shop, accepted):
    for route, exchange in accepted.items():
        if "{" in route:
            dry_run = "true" if "dry_run" in document.query_of(route) else None
            document.require_reply(
                route, send(shop, route, exchange.body, **exchange.query, dry_run=dry_run))


def test_errors_of_http_itself_are_as_described(document, module_server, deployment):
    def require(reply, code):
        assert reply.body["code"] == code
        document.require_response(document.root["components"]["responses"][code], reply, code)
        if code != "method_not_allowed":
            document.require_reply("POST /v1/orders", reply)

    with RawConnection(module_server) as client:
        require(client.exchange(client.head("POST", "/v1/orders", f"Content-Length: {2**30}")),
                "too_large")
    server = deployment.start(transfer_timeout=1, max_connections=1)
    with RawConnection(server) as client:
        require(client.exchange(client.head("GET", "/v1/batch")), "method_not_allowed")
        with RawConnection(server) as another:
            require(another.read_reply(), "unavailable")
        require(client.exchange(client.post(order("o", {"MUG": 1}))[:-1]), "request_timeout")
    server.stop()


def require_same_values(schema, said, what):
    """`said` is the server's complaint about a value that nothing takes."""
    if re.search("true or false|false, true", said):
        assert schema["type"] == "boolean", what
    elif choices := re.search("must be one of: (.*)[.]", said):
        assert choices[1].split(", ") == [each for each in schema["enum"] if each], what
    elif bounds := re.search(r"must be a whole number from (\S+) to (\d+)", said):
        assert (schema["type"], schema["minimum"]) == ("integer", int(bounds[1])), what
        assert schema.get("maximum", int(bounds[2])) == int(bounds[2]), what
    else:
        assert "enum" not in schema and schema.get("type") not in ("integer", "boolean"), what


def test_the_parameters_described_are_those_that_the_server_takes(document, shop, accepted):
    names = {name for route in document.operations for name in document.query_of(route)}
    for route in document.operations.keys() - PROBES:
        described, usual = document.query_of(route), accepted[route]
        needed = {name: usual.query[name] for name in described if described[name].get("required")}
        for name in names:
            said = complaint(send(shop, route, usual.body, **needed | {name: ""}))
            assert said.startswith(name), (route, name, said)
            assert ("is not a parameter" not in said) == (name in described), (route, name)
            if name in described:
                require_same_values(document.resolved(described[name]["schema"]), said, route)


def least_value(document, schema):
    """One with nothing that is optional."""
    schema = document.resolved(schema.get("anyOf", [schema])[0])
    if schema["type"] == "object":
        return {name: least_value(document, schema["properties"][name])
                for name in schema.get("required", [])}
    if schema["type"] == "array":
        return [least_value(document, schema["items"])]
    if schema["type"] != "string":
        return 1
    return from_now() if schema.get("format") == "date-time" else schema.get("enum", ["x"])[0]


def require_same_fields(document, schema, complain, what):
    """`complain` sends an object in the schema's place, and returns the server's complaint."""
    fields = schema.get("properties", {})
    known = re.fullmatch(r".*\? is not known: (?:the fields are (.*)|.* no fields)\.",
                         complain({"?": 0}))
    assert sorted(known[1].split(", ") if known[1] else []) == sorted(fields), what
    for name in fields:
        field, may_be_null = document.without_null(fields[name])
        others = least_value(document, schema)
        others.pop(name, None)
        assert complain(others).endswith(f"{name} is required.") == (
            name in schema.get("required", [])), (what, name)
        assert ("? is not known" in complain({name: None, "?": 0})) == may_be_null, (what, name)
        require_same_values(field, complain({name: "?" if "enum" in field else 0.5}), (what, name))
        item = document.resolved(field.get("items", {}))
        if "properties" in item:
            require_same_fields(document, item, lambda value: complain({name: [value]}),
                                f"{what} {name}")


def test_the_fields_described_are_those_that_the_server_takes(document, shop):
    for route, operation in document.operations.items():
        content = operation.get("requestBody", {}).get("content", {"application/json": {}})
        if route.startswith("POST") and "application/json" in content:
            dry_run = "true" if "dry_run" in document.query_of(route) else None
            require_same_fields(
                document, document.resolved(content["application/json"].get("schema", {})),
                lambda body: complaint(send(shop, route, body, dry_run=dry_run)), route)


def test_the_document_is_valid_openapi_3_1(document, tmp_path):
    (tmp_path / "openapi.json").write_bytes(document.content)
    said = run_node(tmp_path, NODE_MODULES / ".bin/validate-api", "openapi.json")
    assert json.loads(said) == {"valid": True} and document.root["openapi"] == "3.1.0"
    # The validator leaves the schemas themselves alone.
    for schema in document.schemas.values():
        Draft202012Validator.check_schema(schema)


def test_a_client_typed_from_the_document_does_a_checkout(document, server, tmp_path):
    folder = shutil.copytree(ROOT / "examples/typescript", tmp_path / "client",
                             ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(NODE_MODULES)
    shutil.copy(ROOT / "tests/node/types.ts", folder)
    (folder / "openapi.json").write_bytes(document.content)
    run_node(folder, "node_modules/.bin/openapi-typescript", "openapi.json", "-o", "holdfast.ts")
    run_node(folder, "node_modules/.bin/tsc")

    def check_out(*arguments):
        return run_node(folder, "dist/checkout.js", *arguments, HOLDFAST_URL=server.url,
                        HOLDFAST_KEY=key).strip()

    key = server.shop.given(("/v1/keys", {"id": "till", "role": "storefront"}))["secret"]
    server.shop.receive({"MUG": 3})
    for _ in range(2):
        assert check_out("cart-1", "MUG", "2") == "cart-1 is confirmed."
    assert check_out("cart-2", "MUG", "2") == "Only 1 of MUG left."
    assert server.shop.counters("MUG") == (3, 0, 2)
    assert server.shop.show("orders", "cart-1")["payment"] == "payment-for-cart-1"
