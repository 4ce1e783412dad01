"""Reads the result of `Server.command`, having checked how it ended."""

import json


def output_of(result, exit_code=0):
    assert (result.returncode, result.stderr) == (exit_code, ""), result
    return result.stdout


def complaint_of(result, exit_code):
    assert (result.returncode, result.stdout) == (exit_code, "")
    assert result.stderr
    return result.stderr


def json_lines_of(result, exit_code=0):
    return [json.loads(line) for line in output_of(result, exit_code).splitlines()]
