"""Fixtures for the end-to-end tests. Run them with: /usr/bin/python3 -m pytest test/e2e"""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import Exporter, Prometheus, Workspace  # noqa: E402
from harness.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: E402, F401


@pytest.fixture
def workspace():
    """A scratch directory, and an environment that keeps every path of the product inside it."""
    with Workspace() as space:
        yield space


@pytest.fixture
def serve():
    """Starts an Exporter; see there for the arguments. Each is stopped and checked when the test ends."""
    with contextlib.ExitStack() as running:
        yield lambda *args, **options: running.enter_context(Exporter(*args, **options))


@pytest.fixture
def prometheus():
    """Starts a Prometheus; see there for the arguments."""
    with contextlib.ExitStack() as running:
        yield lambda *args, **options: running.enter_context(Prometheus(*args, **options))
