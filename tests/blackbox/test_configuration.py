"""Where `holdfast serve` takes its options from, and the example file."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from support.commands import output_of
from support.receiver import SECRET
from support.server import holdfast_binary, isolated_environment
from support.shop import new_id, order

pytest_plugins = ["support.receiver"]
pytestmark = pytest.mark.one_store

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "deploy/holdfast.toml"
# The example's values for these are not defaults.
EXAMPLES_ONLY = {"data", "threads", "store", "store-password-file", "store-tls", "store-ca",
                 "compensate-warehouse"}


@pytest.fixture
def configured(deployment):
    def configured(text, variables=None, config="holdfast.toml", **options):
        """A server that is not started yet, beside a holdfast.toml with that text."""
        server = deployment.add(config=config, **options)
        (server.folder / "holdfast.toml").write_text(text)
        server.variables.update(variables or {})
        return server

    return configured


@pytest.fixture
def defaults(tmp_path):
    """{option: its default, or ""}, from `serve --help`."""
    text = output_of(subprocess.run([holdfast_binary(), "serve", "--help"], capture_output=True,
                                    text=True, env=isolated_environment(tmp_path)))
    return dict(re.findall(r"^  --([a-z-]+) [^\s=]+=?(\S*)", text, re.MULTILINE))


def uncommented_example():
    return tomllib.loads(re.sub(r"^# (?=\[|[\w-]+ = )", "", EXAMPLE.read_text(), flags=re.M))


def largest_qty(server):
    """`compensate-max-qty`, as a refusal tells it."""
    refusal = server.shop.post("/api/inventory/compensate", {
        "return_id": new_id(), "items": [{"sku_id": 1, "qty": 10**6}]}).expect(400)
    return int(re.search(r"1 to (\d+)", refusal["message"])[1])


@pytest.mark.parametrize("variable, option, expected", [
    (None, None, 11), ("22", None, 22), (None, 33, 33), ("22", 33, 33), ("", None, 11)])
def test_the_command_line_wins_over_the_environment_and_that_over_the_file(
        configured, variable, option, expected):
    server = configured("compensate-max-qty = 11", {"HOLDFAST_COMPENSATE_MAX_QTY": variable},
                        compensate_max_qty=option)

    assert largest_qty(server.start()) == expected


@pytest.mark.parametrize("option, expected", [(None, 11), ("other.toml", 44)])
def test_a_variable_names_the_file_unless_the_command_line_does(configured, option, expected):
    server = configured("compensate-max-qty = 11", {"HOLDFAST_CONFIG": "holdfast.toml"}, option)
    (server.folder / "other.toml").write_text("compensate-max-qty = 44")

    assert largest_qty(server.start()) == expected


def test_a_file_that_nobody_names_is_not_read(configured):
    assert largest_qty(configured("compensate-max-qty = 11", config=None).start()) == 1_000


def test_a_file_may_be_saved_on_windows(configured):
    server = configured("\ufeff# 配置\r\ncompensate-max-qty = 1_1  # Eleven\r\n")

    assert largest_qty(server.start()) == 11


def test_the_environment_wins_for_a_sink_too(receiver, configured):
    server = configured(f'[sinks.my-shop]\nkind = "webhook"\nurl = "{receiver.url}/file"', {
        "HOLDFAST_SINKS_MY_SHOP_URL": f"{receiver.url}/variable",
        "HOLDFAST_SINKS_MY_SHOP_SECRET": SECRET}).start()
    server.shop.receive({"MUG": 1})
    server.shop.given(order("o", {"MUG": 1}))

    receiver.wait_for_subjects("o")
    assert {request.path for request in receiver.requests} == {"/hook/variable"}


@pytest.mark.parametrize("text, variables, named", [
    ("colour = 1", {}, "colour"),
    ("colour = 1", {"HOLDFAST_COLOUR": "2"}, "colour"),
    ("max_queue = 5", {}, "max_queue"),
    ("[serve]\nthreads = 1", {}, "serve"),
    ('config = "other.toml"', {}, "config"),
    ('help = "true"', {}, "help"),
    ("retries = 1.5", {}, "retries"),
    ("retries = [1, 2]", {}, "retries"),
    ("retries = 1\nretries = 2", {}, "line 2"),
    ("# Fine\ncompensate-warehouse = main", {}, "line 2"),
    ("sinks = 1", {}, "sinks"),
    ("[sinks.out]\nthreads = 1", {}, "sinks.out"),
    ("[consumers.in]\ncolour = 1", {}, "consumers.in"),
    ("", {"HOLDFAST_RETRIES": "many"}, "retries"),
    ("retries = 3", {"HOLDFAST_RETRIES": "21"}, "retries"),
    ("", {"HOLDFAST_CONFIG": "missing.toml"}, "missing.toml"),
    ("", {"HOLDFAST_CONFIG": "."}, ".")])
def test_a_mistake_is_named_before_anything_is_made(configured, text, variables, named):
    server = configured(text, {"HOLDFAST_CONFIG": "holdfast.toml", **variables}, config=None)

    assert named in server.fail_to_start(exit_code=2)
    assert not server.data.exists()


def test_the_example_and_the_manual_have_every_option(defaults):
    example = uncommented_example()

    assert example.keys() - {"sinks", "consumers"} == defaults.keys() - {"config"}
    for option in defaults.keys() - EXAMPLES_ONLY - {"config"}:
        assert str(example[option]) == defaults[option], option
    manual = (ROOT / "docs/operations.md").read_text()
    assert [option for option in defaults if f"`--{option} " not in manual] == []


def test_the_example_starts_a_server_as_it_is_and_with_its_defaults_uncommented(
        configured, defaults):
    names = "|".join(defaults.keys() - EXAMPLES_ONLY)
    uncommented = re.sub(rf"^# (?=({names}) = )", "", EXAMPLE.read_text(), flags=re.MULTILINE)
    assert tomllib.loads(EXAMPLE.read_text()) == {}
    assert tomllib.loads(uncommented).keys() == defaults.keys() - EXAMPLES_ONLY - {"config"}

    for text in (EXAMPLE.read_text(), uncommented):
        server = configured(text).start()
        assert largest_qty(server) == 1_000
        server.stop()
