"""These tests look at the embedded store's files and system calls, so they suit no other."""

import pytest


@pytest.fixture(scope="session")
def store():
    return "embedded"
