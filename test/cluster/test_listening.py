"""Where the program and the image listen. Each test has a network namespace of its own, with no way out."""

import contextlib
import subprocess

import images
import pytest
from harness import Workspace, program
from harness.processes import Background
from rig import PrivateNetwork, run
from serving import stop_exporter

# Stands for the node's own network.
OUTSIDE = "192.0.2.1"
LOOPBACK = {"127.0.0.1", "[::1]"}
ADVICE = "--web.listen-address=:9420"


@pytest.fixture
def workspace():
    with Workspace() as space:
        yield space


@pytest.fixture
def network(workspace):
    with PrivateNetwork(workspace.path) as private:
        run(*private.enter, "ip", "address", "add", f"{OUTSIDE}/32", "dev", "lo")
        yield private


@contextlib.contextmanager
def serving(network, workspace, *command):
    env = workspace.environment(overrides={"WAVEMETER_WEB_LISTEN_ADDRESS": None})
    process = Background([*network.enter, *command], workspace.write("log", ""), env)
    try:
        process.wait_for_log("listening on")
        yield process
        stop_exporter(process)
    finally:
        process.stop()
        print(process.log)


def hosts_that_answer(network):
    def answers(host):
        request = ["curl", "--silent", "--fail", "--noproxy", "*", "--max-time", "60", f"http://{host}:9420/healthz"]
        return subprocess.run([*network.enter, *request], capture_output=True, check=False).returncode == 0

    return set(filter(answers, [*LOOPBACK, OUTSIDE]))


def test_by_default_only_this_machine_can_scrape_and_the_log_says_how_to_open_up(network, workspace):
    with serving(network, workspace, program("wavemeter"), "serve") as process:
        assert hosts_that_answer(network) == LOOPBACK
    assert ADVICE in process.log
    with serving(network, workspace, program("wavemeter"), "serve", ADVICE) as process:
        assert hosts_that_answer(network) == {*LOOPBACK, OUTSIDE}
    assert ADVICE not in process.log


def test_the_default_works_where_ipv6_is_turned_off(network, workspace):
    run(*network.enter, "sh", "-c", "echo 1 >/proc/sys/net/ipv6/conf/lo/disable_ipv6")
    with serving(network, workspace, program("wavemeter"), "serve"):
        assert hosts_that_answer(network) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "config, hosts",
    [
        (None, {*LOOPBACK, OUTSIDE}),
        ({"workloads": {"retain": "1m"}}, {*LOOPBACK, OUTSIDE}),
        ({"web": {"listen_address": "127.0.0.1:9420"}}, {"127.0.0.1"}),
    ],
    ids=["no file", "a file without an address", "a file with one"],
)
def test_the_image_listens_everywhere_unless_its_user_says_where(network, workspace, exporter_image, config, hosts):
    flags = [f"--config.file=/settings/{workspace.write('config.yaml', config).name}"] if config else []
    with images.container(exporter_image, f"--volume={workspace.path}:/settings:ro") as inside:
        with serving(network, workspace, *inside, "wavemeter", "serve", "--path.sysfs=/settings/sysfs", *flags):
            assert hosts_that_answer(network) == hosts
