"""Fixtures that the chart, package, image and cluster tests share. Run test/cluster/fetch first."""

import os

import images
import pytest


@pytest.fixture(scope="session")
def demo_image():
    yield images.build("demo")
    # Each build leaves a gigabyte of stages behind, and a stage without steps leaves a container that holds on to them.
    images.buildah("rm", "--all")
    images.buildah("rmi", "--prune")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails in CI: {report.longrepr}"
