"""Fixtures for the end-to-end tests. Run them with: /usr/bin/python3 -m pytest test/e2e"""

import contextlib
import os

import pytest

pytest.register_assert_rewrite("harness")

from emulated_node import Node  # noqa: E402
from harness import Exporter, Prometheus, Workspace  # noqa: E402
from harness.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: E402, F401


def pytest_generate_tests(metafunc):
    # The sanitizers look at the product's code, which is the same on every ROCr.
    if metafunc.definition.get_closest_marker("core") and not os.environ.get("WAVEMETER_SANITIZED"):
        metafunc.parametrize("usual_rocr", ["pinned", pytest.param("unstable", marks=pytest.mark.slow)], indirect=True)


@pytest.fixture(autouse=True)
def usual_rocr(request, monkeypatch):
    """The ROCr of a node whose test names none. A test marked `core` runs once with each of two."""
    if hasattr(request, "param"):
        monkeypatch.setattr(Workspace, "usual_rocr", request.param)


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
def boot(workspace):
    """Starts an emulated node without the product. It must end with status 0 unless the test ends it."""
    nodes = []

    def start_node(gpus="rx9070xt", rocr=None, **scenario):
        nodes.append(Node(workspace, gpus, scenario, rocr))
        return nodes[-1]

    yield start_node
    for node in nodes:
        assert node.process.returncode is not None or node.end() == 0


@pytest.fixture
def prometheus():
    """Starts a Prometheus; see there for the arguments."""
    with contextlib.ExitStack() as running:
        yield lambda *args, **options: running.enter_context(Prometheus(*args, **options))
