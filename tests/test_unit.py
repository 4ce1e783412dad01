"""Runs each GoogleTest suite in tests/unit."""

import re
import subprocess
from pathlib import Path

import pytest

from support.server import holdfast_binary

SUITES = sorted({suite for file in (Path(__file__).parent / "unit").glob("*.cpp")
                 for suite in re.findall(r"^TEST(?:_F)?\((\w+),", file.read_text(), re.MULTILINE)})


@pytest.mark.parametrize("suite", SUITES)
def test_suite(suite):
    command = [holdfast_binary().with_name("unit_tests"), f"--gtest_filter={suite}.*"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0 and "[       OK ]" in result.stdout, result.stdout + result.stderr
