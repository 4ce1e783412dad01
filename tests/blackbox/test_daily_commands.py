"""`holdfast stock`, `orders` and the other commands for daily work."""

import re
import unicodedata

import pytest

from support.clock import from_now, wait_until
from support.commands import complaint_of, json_lines_of, output_of
from support.http_proxy import Exchange, http_proxy
from support.receiver import SECRET
from support.shop import ids, new_id, order

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store

# Their verbs and options are in test_client_commands.py and the tests of their subjects.
OTHER_COMMANDS = {"serve", "demo", "extend-holds", "trace", "compensations", "report", "reconcile",
                  "import", "load", "export", "check", "backup", "restore", "migrate"}


@pytest.fixture(scope="module")
def server(module_server):
    module_server.shop.receive({"MUG": 1_000_000})
    return module_server


@pytest.fixture
def sku(shop):
    shop.receive({(name := new_id()): 10})
    return name


class Terminal:
    """Runs commands with --json, and notes which verbs they were."""

    def __init__(self, server):
        self.server = server
        self.verbs = set()

    def list(self, words, *more, **variables):
        noun, verb, *rest = words.split()
        self.verbs.add((noun, verb))
        return json_lines_of(self.server.command(noun, verb, "--json", *rest, *more, **variables))

    def one(self, words, *more, **variables):
        (answer,) = self.list(words, *more, **variables)
        return answer

    def expect(self, words, *more, **members):
        answer = self.one(words, *more)
        assert {name: answer[name] for name in members} == members, words
        return answer


def subcommands(server, *words):
    listing = output_of(server.command(*words, "--help")).partition("Subcommands:")[2]
    return set(re.findall(r"^  ([a-z-]+)  +\S", listing, re.MULTILINE))


def keep_stock(run, shop):
    run.expect("stock adjust MUG=12 CUP=+5 --reason purchase --id po", id="po", state="applied")
    run.expect("stock adjust MUG=-2 --reason loss", reason="loss")
    run.expect("warehouses set east --priority 200 --regions cn jp --sellable true",
               priority=200, regions=["cn", "jp"], sellable=True)
    run.expect("stock transfer MUG=3 --from main --to east", to="east")
    run.expect("stock adjust MUG=1 --reason found --warehouse east --condition damaged")
    run.expect("stock set TEA --decimals 2 --name 绿茶 --safety-stock 0.5", name="绿茶", decimals=2)
    run.expect("stock set PAIR --components MUG=1 CUP=2",
               components=[{"sku": "MUG", "quantity": 1}, {"sku": "CUP", "quantity": 2}])
    run.expect("warehouses freeze east --seconds 600 --id f", state="active")
    assert {each["id"]: each["frozen"] for each in run.list("warehouses list")} == {
        "east": True, "main": False}
    run.expect("stock count TEA=1.25 --warehouse east --as-of now")
    run.expect("warehouses thaw f", state="ended")
    run.expect("warehouses freezes --warehouse east --state ended", id="f")
    run.expect("stock show TEA", on_hand=1.25, available=0.75)
    run.expect("stock show MUG", on_hand=10, damaged=1)
    assert shop.counters("MUG", "east") == (3, 0, 0)
    assert run.list("stock list") == shop.list("/v1/stock")
    run.expect("stock movements --sku MUG --warehouse east --kind transfer", actor="admin")


def sell(run, shop):
    run.expect("sales set s --skus MUG CUP --quantity 9 --limit-per-customer 6 --starts-at now",
               skus=["CUP", "MUG"], left=9, limit_per_customer=6)
    run.expect("orders place MUG=4 --id a --customer ann --sale s --hold-seconds 60",
               state="reserved", customer="ann")
    run.expect("sales show s", taken=4)
    run.expect("stock holds MUG --warehouse main", id="a")
    run.expect("orders extend a --expires-at", later := from_now(hours=1), expires_at=later)
    run.expect("orders amend a MUG=5 --expected-version 2", version=3)
    stopped = run.one("sales set s --ends-at now")
    assert stopped["ends_at"] and run.list("sales list") == [stopped]
    run.expect("orders cancel-lines a MUG=1", state="reserved")
    run.expect("orders confirm a --payment p", state="confirmed", payment="p")
    run.expect("orders ship a MUG=1", state="confirmed")
    run.expect("orders ship a", state="shipped")
    assert run.one("orders show a") == shop.show("orders", "a")
    run.expect("returns receive r MUG=2 --order a --warehouse east", state="restocked")
    assert run.list("returns list --order a") == [run.one("returns show r")]
    assert [shop.counters("MUG", name)[0] for name in ("main", "east")] == [3, 5]

    paid = run.expect("orders place MUG=1 --id b --confirm --region cn", state="confirmed")
    assert paid["lines"][0]["allocations"][0]["warehouse"] == "east"
    run.expect("orders cancel b --if-state confirmed", state="cancelled")
    run.expect("orders list --state cancelled", id="b")
    assert complaint_of(run.server.command("orders", "confirm", "a", "--payment", "again"), 1)
    refund = run.expect("refunds list", payment="again", state="due")
    run.expect("refunds settle", refund["id"], state="settled")


def hand_out_keys(run):
    old = run.expect("keys create till --role viewer --reason", "a new till", role="viewer")
    new = run.one("keys rotate till --grace-seconds 600")
    for key in (old, new):
        assert run.one("stock show CUP", HOLDFAST_KEY=key["secret"])["on_hand"] == 5
    run.expect("keys revoke till")
    run.expect("keys list", id="till", state="revoked")
    entry = run.expect("audit list --action create_key --target till", reason="a new till")
    run.expect("audit show", entry["id"], target="till")


def deliver(run, shop, receiver):
    receiver.answer = 422
    run.one("sinks set out --kind webhook --events holdfast.order.* --retries 1",
            HOLDFAST_SINK_URL=receiver.url, HOLDFAST_SINK_SECRET=SECRET)
    shop.given(order("c", {"CUP": 1}), order("d", {"CUP": 1}))
    wait_until(lambda: shop.post("/v1/sinks/out/resume").expect(200)["parked"] == 2, "parking")
    parked = {each["subject"]: each["id"] for each in run.list("sinks parked --sink out")}
    assert run.list("alerts list") == shop.list("/v1/alerts") != []

    receiver.answer = 204
    run.expect("sinks pause out --reason mending", state="paused")
    run.one("sinks retry --reason mended", parked["c"])
    run.one("sinks discard --reason obsolete", parked["d"])
    run.expect("sinks list", id="out", state="paused", parked=0)
    assert run.one("sinks resume out")["state"] != "paused"
    receiver.wait_for_subjects("c")
    assert receiver.subjects() == ["c"]
    run.one("sinks replay out oldest")
    receiver.wait_for_subjects("a", "b", "d")
    run.expect("sinks show out", kind="webhook", events=["holdfast.order.*"])
    run.one("sinks remove out")
    assert shop.list("/v1/sinks") == []


def test_a_days_work_takes_every_verb(receiver, deployment):
    server = deployment.start()
    run = Terminal(server)

    keep_stock(run, server.shop)
    sell(run, server.shop)
    hand_out_keys(run)
    deliver(run, server.shop, receiver)

    assert run.verbs == {(noun, verb) for noun in subcommands(server) - OTHER_COMMANDS
                         for verb in subcommands(server, noun)}
    # A column that names no member would show a dash in every row.
    for words in ["stock movements", "warehouses freezes", "returns list", "alerts list",
                  "sales list", "keys list", "refunds list --state settled"]:
        header, first, *_ = (re.split("  +", line.strip())
                             for line in output_of(server.command(*words.split())).splitlines())
        assert len(first) == len(header) and "-" not in first, (words, first)


def test_a_table_is_aligned_with_chinese_text(deployment):
    server = deployment.start()
    server.shop.post("/v1/items/TEA", {"decimals": 4}).expect(200)
    server.shop.receive({"MUG": 1_000_000_000, "青花瓷杯": 7, "café": 20, "TEA": 0.0001})

    assert output_of(server.command("stock", "list")).splitlines() == [
        "SKU          ON_HAND  RESERVED  COMMITTED  DAMAGED   AVAILABLE",
        "MUG       1000000000         0          0        0  1000000000",
        "TEA           0.0001         0          0        0      0.0001",
        "café              20         0          0        0          20",
        "青花瓷杯           7         0          0        0           7"]


def test_one_thing_is_its_members_and_then_its_lines(server, sku):
    text = output_of(server.command("orders", "place", f"{sku}=2", "--customer", "张三"))

    members, lines = text.split("\n\nlines:\n")
    assert {"customer    张三", "state       reserved", "metadata    -"} < set(members.splitlines())
    assert [line.split() for line in lines.splitlines()] == [
        ["SKU", "QUANTITY", "SHIPPED", "CANCELLED", "RETURNED", "ALLOCATIONS"],
        [sku, "2", "0", "0", "0", f"{sku}=2@main"]]


def test_control_characters_are_shown_and_not_obeyed(server, shop, sku):
    text, target = "a\x1b[2J\r\nb\tc\x7f\x9b\u202e", new_id()
    shop.post(f"/v1/items/{sku}", {"name": text}).expect(200)
    shop.post("/v1/keys", {"id": target, "role": "viewer", "reason": text}).expect(201)
    shop.given(order(target, {sku: 1}, metadata={text: text}))

    thing, table, nested = (output_of(server.command(*words)) for words in [
        ("stock", "set", sku), ("audit", "list", "--target", target), ("orders", "show", target)])
    for shown in (thing, table):
        assert r"a\x1b[2J\x0d\x0ab\x09c\x7f\x9b\u202e" in shown
    assert len(table.splitlines()) == 2
    assert {each for each in thing + table + nested if unicodedata.category(each) == "Cc"} == {"\n"}
    assert Terminal(server).one("stock set", sku)["name"] == text


@pytest.mark.parametrize("name", ["a=b", "-x", "007", "1e3", "杯 子", "a/b?c#d%20+&", '"q"\\', "[a]",
                                  "list"])
def test_a_sku_is_taken_as_it_is_typed(server, shop, name):
    run = Terminal(server)
    run.one("stock adjust --reason purchase --", f"{name}=3")

    assert shop.counters(name) == (3, 0, 0)
    run.expect("stock show --", name, sku=name)
    run.expect("stock movements", f"--sku={name}", sku=name)
    run.expect("sales set", new_id(), f"--skus={name}", skus=[name])


def test_a_dry_run_shows_the_answer_and_keeps_nothing(server, shop, sku):
    before = shop.events(), shop.list("/v1/audit")

    for words, shown in [(f"orders place {sku}=2", "reserved"),
                         (f"stock adjust {sku}=1 --reason found", "applied"),
                         (f"stock set {sku} --name Jug", "Jug")]:
        result = server.command(*words.split(), "--dry-run")
        assert result.returncode == 0 and shown in result.stdout and "dry run" in result.stderr
    assert "10 available" in complaint_of(
        server.command("orders", "place", f"{sku}=11", "--dry-run"), 1)
    assert (shop.events(), shop.list("/v1/audit")) == before


def test_a_list_stops_at_its_limit_and_says_so(server, shop):
    customer, names = new_id(), [new_id() for _ in range(1_005)]
    shop.given_many(order(name, {"MUG": 1}, customer=customer) for name in names)

    for limit, count in [([], 100), (["--limit", "1002"], 1_002), (["--limit", "1005"], 1_005),
                         (["--limit", "0"], 1_005)]:
        result = server.command("orders", "list", "--customer", customer, *limit)
        assert [line.split()[0] for line in result.stdout.splitlines()] == ["ID", *names[:count]]
        assert (result.returncode, "--limit 0" in result.stderr) == (0, count < len(names))
    assert ids(Terminal(server).list("orders list --limit 0 --customer", customer)) == names


def test_an_empty_list_is_no_failure(server):
    words = ["orders", "list", "--until", "2020-01-01"]

    assert "none" in complaint_of(server.command(*words), 0)
    assert output_of(server.command(*words, "--json")) == ""


def test_a_setting_stays_until_it_is_cleared(server, sku):
    run = Terminal(server)
    run.one(f"stock set {sku} --name Mug --safety-stock 2 --low-stock-threshold 3")

    run.expect(f"stock set {sku} --paused true", name="Mug", safety_stock=2, paused=True)
    run.expect(f"stock set {sku} --clear safety-stock low_stock_threshold --clear paused",
               name="Mug", safety_stock=0, low_stock_threshold=None, paused=False)


def test_a_write_counts_once_by_its_id_which_is_told_if_the_reply_is_lost(server, shop, sku):
    words = ["stock", "adjust", f"{sku}=1", "--reason", "found"]
    with http_proxy(server, Exchange.lose_reply) as proxy:
        complaint = complaint_of(server.command(*words, HOLDFAST_URL=proxy.url), 1)

    output_of(server.command(*words, "--id", re.search(r"--id (\S+)", complaint)[1]))
    assert shop.available(sku) == 11
    output_of(server.command(*words))
    assert shop.available(sku) == 12


def test_an_answer_that_could_mislead_has_a_note(server):
    create = ["keys", "create", new_id(), "--role", "viewer"]
    assert "secret" in output_of(server.command(*create))

    for words, note in [(create, "Rotate"), (["orders", "cancel", new_id()], "No order")]:
        result = server.command(*words)
        assert result.returncode == 0 and note in result.stderr


def test_a_refusal_exits_1_and_says_why(server, shop, sku):
    viewer = shop.post("/v1/keys", {"id": new_id(), "role": "viewer"}).expect(201)["secret"]
    words = ["orders", "place", f"{sku}=11"]

    assert "10 available" in complaint_of(server.command(*words), 1)
    assert "storefront" in complaint_of(server.command(*words, HOLDFAST_KEY=viewer), 1)
    assert "key" in complaint_of(server.command(*words, HOLDFAST_KEY="wrong"), 1).lower()
    assert "unknown" in complaint_of(server.command("orders", "show", "unknown"), 1)
    result = server.command(*words, "--json")
    assert result.returncode == 1 and '"code":"out_of_stock"' in result.stdout


@pytest.mark.parametrize("words, named", [
    ("stock", "adjust"), ("stock lst", "list"), ("stock show", "sku"),
    ("stock adjust MUG=1", "--reason"),
    ("stock list --colour", "--colour"), ("stock list --dry-run", "--dry-run"),
    ("stock list --limit many", "--limit"), ("stock list --limit -1", "--limit"),
    ("orders place MUG", "MUG=2"), ("orders place MUG=1,000", "number"),
    ("orders place MUG=0.00001", "decimals"), ("orders place MUG=1 --id a --id b", "--id"),
    ("orders place \udcff=1", "UTF-8"), ("orders list --state lost", "state"),
    ("stock set MUG --paused yes", "--paused"), ("stock set MUG --clear colour", "--clear")])
def test_bad_usage_exits_2_and_is_named(server, words, named):
    assert named in complaint_of(server.command(*words.split()), 2)
