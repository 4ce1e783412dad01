"""Named keys: what each role may do, a key's life, and where its secret must never be."""

import json
import re
from contextlib import ExitStack

import pytest

from support.client import path_to
from support.clock import sleep_past, wait_until
from support.shop import action, adjustment, goods_back, ids, new_id, order, setting

ROLES = ["storefront", "warehouse", "viewer", "operator", "admin"]

# From docs/keys.md: what each role adds. `*` is any name.
READS = {
    "storefront": "/healthz /readyz /openapi.json availability orders/* stock/* items/* sales/*",
    "warehouse": """orders stock stock/*/holds items warehouses warehouses/* movements compensations
        compensations/* returns returns/* adjustments adjustments/* counts counts/* transfers
        transfers/* freezes freezes/*""",
    "viewer": """sales refunds refunds/* events reports/returns reports/stock trace/* alerts
        alerts/* audit audit/* sinks sinks/* parked parked/* imports /metrics""",
    "operator": "check",
    "admin": "keys keys/* backup/*/file"}
WRITES = {
    "storefront": "orders orders/*/confirm orders/*/cancel orders/*/extend orders/*/amend",
    "warehouse": """orders/*/ship returns adjustments counts transfers freezes freezes/*/end
        /api/inventory/compensate""",
    "operator": """items/* warehouses/* sales/* refunds/*/settle holds/extend legacy/orders
        legacy/returns imports imports/*/end check/repair compensations/retry compensations/force
        compensations/discard compensations/*/retry compensations/*/force compensations/*/discard
        parked/retry parked/discard parked/*/retry parked/*/discard""",
    "admin": """keys keys/*/rotate keys/*/revoke sinks/* sinks/*/pause sinks/*/resume sinks/*/replay
        sinks/*/remove backup/start backup/*/end"""}
WRITERS = {"storefront": {"storefront", "operator", "admin"},
           "warehouse": {"warehouse", "operator", "admin"},
           "operator": {"operator", "admin"},
           "admin": {"admin"}}
LEAST_ROLES = {(method, path if path.startswith("/") else f"/v1/{path}"): role
               for method, table in [("GET", READS), ("POST", WRITES)]
               for role, paths in table.items() for path in paths.split()}
BATCH = ("POST", "/v1/batch")
NOT_IN_BATCHES = {"/api/inventory/compensate", "/v1/imports", "/v1/imports/*/end",
                  "/v1/check/repair", "/v1/sinks/*/replay", "/v1/backup/start", "/v1/backup/*/end"}

# No write takes it, so one that is let in changes nothing.
NONSENSE = {"nonsense": 1}


def may(role, method, path):
    least = LEAST_ROLES[method, path]
    return ROLES.index(role) >= ROLES.index(least) if method == "GET" else role in WRITERS[least]


def create(shop, name, role="storefront", **fields):
    return shop.post("/v1/keys", {"id": name, "role": role, **fields}).expect(201)["secret"]


def change(shop, name, verb, **fields):
    return shop.post(path_to("keys", name, verb), fields)


def accepts(server, secret):
    with server.client(secret) as caller:
        status = caller.get("/v1/availability", sku="MUG").status
    assert status in (200, 401)
    return status == 200


def await_acceptance(servers, expected):
    """`expected` is {secret: whether it works}."""
    for server in servers:
        wait_until(lambda: {secret: accepts(server, secret) for secret in expected} == expected,
                   "a change of keys to reach every node")


@pytest.fixture(scope="module")
def server(module_server):
    module_server.shop.receive({"MUG": 1_000})
    return module_server


@pytest.fixture(scope="module")
def callers(server):
    """A client for each role, whose key is named `the-ROLE`."""
    with ExitStack() as stack:
        yield {role: stack.enter_context(server.client(create(server.shop, f"the-{role}", role)))
               for role in ROLES}


@pytest.fixture(scope="module")
def routes(server):
    """{(method, path): the roles that it lists, or None if it needs no key}"""
    paths = server.shop.get("/openapi.json").expect(200)["paths"]
    return {(method.upper(), re.sub(r"\{\w+\}", "*", path)): operation.get("x-roles")
            for path, operations in paths.items() for method, operation in operations.items()}


@pytest.mark.one_store
def test_the_description_gives_each_route_its_documented_roles(routes):
    documented = {route: [role for role in ROLES if may(role, *route)] for route in LEAST_ROLES}

    assert routes == {**documented, BATCH: ROLES,
                      ("GET", "/healthz"): None, ("GET", "/readyz"): None}


@pytest.mark.one_store
@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_let_into_its_routes_and_no_others(routes, callers, role):
    let_in = {}
    for method, path in routes.keys() - {BATCH}:
        reply = callers[role].request(method, path.replace("*", "1"),
                                      NONSENSE if method == "POST" else None)
        assert reply.status < 500 and reply.status not in (401, 405), (method, path, reply)
        let_in[method, path] = reply.status != 403
        if reply.status == 403 and path != "/api/inventory/compensate":
            assert LEAST_ROLES[method, path] in reply.refused("forbidden", 403)["detail"]

    assert let_in == {route: may(role, *route) for route in LEAST_ROLES}


@pytest.mark.one_store
@pytest.mark.parametrize("role", ROLES)
def test_each_request_in_a_batch_is_judged_by_itself(routes, callers, role):
    paths = [path for method, path in routes if method == "POST"]
    responses = callers[role].send_batch((path.replace("*", "1"), NONSENSE) for path in paths)

    def expected(path):
        if path in NOT_IN_BATCHES or ("POST", path) == BATCH:
            return 400, "path"
        return (400, "nonsense") if may(role, "POST", path) else (403, None)

    assert {path: (response["status"], response["body"].get("field"))
            for path, response in zip(paths, responses, strict=True)} == {
                path: expected(path) for path in paths}


@pytest.mark.one_store
def test_a_forbidden_write_changes_nothing_and_stops_no_other(shop, callers):
    sku, first, last = new_id(), new_id(), new_id()
    shop.receive({sku: 5})
    forbidden = adjustment(new_id(), {sku: 100})

    responses = callers["storefront"].send_batch(
        [order(first, {sku: 1}), forbidden, order(last, {sku: 1})])
    assert [response["status"] for response in responses] == [201, 403, 201]
    callers["storefront"].send(forbidden, dry_run="true").refused("forbidden", 403)
    # A repeat would show the order.
    callers["viewer"].send(order(first, {sku: 1})).refused("forbidden", 403)
    assert callers["storefront"].request("HEAD", "/v1/orders").status == 403
    assert shop.counters(sku) == (5, 2, 0)


@pytest.mark.one_store
def test_movements_and_the_audit_log_name_the_key(shop, callers):
    sku, bought, sold = new_id(), new_id(), new_id()
    callers["warehouse"].given(adjustment(bought, {sku: 5}))
    callers["storefront"].given_many([order(sold, {sku: 2})])
    callers["operator"].given(action(sold, "confirm"), setting("items", sku, name="Mug"))
    callers["warehouse"].given_many([action(sold, "ship", id="s")])
    callers["admin"].given(goods_back(new_id(), {sku: 1}, order=sold))
    callers["warehouse"].post("/api/inventory/compensate", {
        "return_id": new_id(), "items": [{"sku_id": sku, "qty": 1}]}).expect(200)
    callers["operator"].post("/v1/imports", f"sku,quantity\n{sku},9\n".encode()).expect(201)

    assert [(each["kind"], each["actor"]) for each in shop.list("/v1/movements", sku=sku)] == [
        ("adjustment", "the-warehouse"), ("reserve", "the-storefront"), ("confirm", "the-operator"),
        ("ship", "the-warehouse"), ("return", "the-admin"), ("return", "the-warehouse"),
        ("count", "the-operator")]
    for target, actor in [(bought, "the-warehouse"), (sku, "the-operator")]:
        assert [entry["actor"] for entry in shop.list("/v1/audit", target=target)] == [actor]


@pytest.mark.one_store
def test_a_secret_is_shown_once_and_each_change_is_audited(server, shop, callers):
    name, admin = f"收银台/{new_id()}", callers["admin"]
    secret = create(admin, name, reason="a new till")

    repeat = admin.post("/v1/keys", {"id": name, "role": "storefront"}).expect(200)
    assert repeat == shop.show("keys", name) == {
        "id": name, "role": "storefront", "state": "active", "created_at": repeat["created_at"],
        "rotated_at": None, "previous_ends_at": None, "revoked_at": None}
    assert repeat in shop.list("/v1/keys")
    admin.post("/v1/keys", {"id": name, "role": "admin"}).refused("id_reused", 422)
    assert accepts(server, secret)

    change(admin, name, "rotate", reason="yearly").expect(200)
    change(shop, name, "revoke", reason="sold").expect(200)
    assert [(entry["action"], entry["actor"], entry["reason"])
            for entry in shop.list("/v1/audit", target=name)] == [
        ("create_key", "the-admin", "a new till"), ("rotate_key", "the-admin", "yearly"),
        ("revoke_key", "admin", "sold")]


@pytest.mark.one_store
def test_only_the_last_secret_has_grace_and_only_until_it_ends(server, shop):
    secrets = [create(shop, name := new_id())]

    def rotate(**fields):
        rotated = change(shop, name, "rotate", **fields).expect(200)
        secrets.append(rotated["secret"])
        return rotated

    def working():
        return [number for number, secret in enumerate(secrets) if accepts(server, secret)]

    rotate(grace_seconds=3_600)
    assert working() == [0, 1]
    rotate(grace_seconds=3_600)
    assert working() == [1, 2]
    assert rotate()["previous_ends_at"] is None
    assert working() == [3]
    sleep_past(rotate(grace_seconds=1)["previous_ends_at"])
    assert working() == [4]


@pytest.mark.one_store
def test_a_revoked_key_stops_on_an_open_connection_and_for_good(server, shop):
    old = create(shop, name := new_id())
    new = change(shop, name, "rotate", grace_seconds=3_600).expect(200)["secret"]
    with server.client(new) as caller:
        caller.show("stock", "MUG")
        revoked = change(shop, name, "revoke").expect(200)
        caller.get("/v1/stock/MUG").refused("unauthorized", 401)

    assert revoked["state"] == "revoked" and "secret" not in revoked
    assert not accepts(server, old)
    assert change(shop, name, "revoke").expect(200) == revoked
    change(shop, name, "rotate").refused("wrong_state")
    assert shop.post("/v1/keys", {"id": name, "role": "storefront"}).expect(200) == revoked


@pytest.mark.one_store
def test_a_dry_run_changes_no_key(server, shop):
    secret, unmade = create(shop, name := new_id()), new_id()
    before = shop.list("/v1/keys")

    assert "secret" not in shop.post(
        "/v1/keys", {"id": unmade, "role": "admin"}, dry_run="true").expect(201)
    for verb in ("rotate", "revoke"):
        assert "secret" not in shop.post(path_to("keys", name, verb), dry_run="true").expect(200)
    assert shop.list("/v1/keys") == before
    assert accepts(server, secret)


@pytest.mark.one_store
def test_a_bad_change_is_refused(shop):
    for name in ("admin", "system", "configuration", "queue:checkout", ""):
        shop.post("/v1/keys", {"id": name, "role": "viewer"}).invalid("id")
    shop.post("/v1/keys", {"id": "k", "role": "root"}).invalid("role")
    shop.post("/v1/keys", {"id": "k", "role": "viewer", "secret": "mine"}).invalid("secret")
    for verb in ("rotate", "revoke"):
        change(shop, "admin", verb).refused("not_found", 404)
    create(shop, name := new_id())
    for seconds in (-1, 30 * 86_400 + 1):
        change(shop, name, "rotate", grace_seconds=seconds).invalid("grace_seconds")


@pytest.mark.one_store
def test_there_can_be_a_thousand_keys(deployment):
    shop = deployment.start().shop
    names = [f"k{number:04}" for number in range(1_000)]
    shop.given_many(("/v1/keys", {"id": name, "role": "viewer"}) for name in names)

    shop.post("/v1/keys", {"id": "more", "role": "viewer"}).refused("too_many")
    assert ids(shop.list("/v1/keys", limit=300)) == names


def stored_bytes(deployment, server):
    content = b"".join(file.read_bytes() for file in server.data.rglob("*") if file.is_file())
    if database := deployment.database:
        schema = "current_schema()" if database.server.scheme == "postgres" else "database()"
        for (table,) in database.query(
                f"SELECT table_name FROM information_schema.tables WHERE table_schema = {schema}"):
            content += b"".join(bytes(cell) if isinstance(cell, (bytes, memoryview))
                                else str(cell).encode()
                                for row in database.query(f"SELECT * FROM {table}") for cell in row)
    return content


def test_changes_reach_every_node_and_outlast_a_crash_and_no_secret_is_kept(deployment):
    servers = list(deployment.start_nodes()) if deployment.database else [deployment.start()]
    first, last = servers[0], servers[-1]

    old, gone = create(first.shop, "the-till"), create(last.shop, "the-leaver", "admin")
    assert accepts(last, gone)
    await_acceptance(servers, {old: True, gone: True})
    new = change(last.shop, "the-till", "rotate", grace_seconds=3_600).expect(200)["secret"]
    change(first.shop, "the-leaver", "revoke").expect(200)
    assert not accepts(first, gone)
    await_acceptance(servers, expected := {old: True, new: True, gone: False})

    shown = "".join(server.log_text() for server in servers) + json.dumps(
        [first.shop.list("/v1/keys"), first.shop.list("/v1/audit"), first.shop.events(),
         first.shop.get("/metrics").content.decode()])
    last.kill()
    stored = stored_bytes(deployment, last)
    assert "the-till" in shown and b"the-till" in stored
    for secret in expected:
        assert secret[-20:] not in shown and secret[-20:].encode() not in stored

    last.start()
    assert {secret: accepts(last, secret) for secret in expected} == expected
    with last.client(old) as till:
        till.get("/v1/orders").refused("forbidden", 403)
