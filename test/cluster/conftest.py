"""Fixtures that the chart, package, image and cluster tests share. Run test/cluster/fetch first."""

import images
import pytest
from harness.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401


@pytest.fixture(scope="session")
def demo_image():
    yield images.build("demo")
    # Each build leaves a gigabyte of stages behind, and a stage without steps leaves a container that holds on to them.
    images.buildah("rm", "--all")
    images.buildah("rmi", "--prune")


@pytest.fixture(scope="session")
def exporter_image(demo_image):
    """The demo's stages hold all of its own."""
    return images.build("exporter")
