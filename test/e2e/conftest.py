"""Fixtures for the end-to-end tests. Run them with: /usr/bin/python3 -m pytest test/e2e"""

import contextlib
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Exporter, Prometheus, Workspace  # noqa: E402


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


def refuse_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails in CI: {report.longrepr}"
        report.__dict__.pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_skips_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_skips_in_ci((yield).get_result())
