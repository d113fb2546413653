"""The emulator's command line."""

import json
import os
import signal

import pytest
from emulated_node import FAILURE, emulate
from harness import is_alive


def test_the_status_and_signals_are_the_commands(boot, workspace):
    idle = ["--gpus", "mi210", "--scenario", os.devnull, "--"]
    emulate(workspace, *idle, "sh", "-c", "exit 7", status=7)
    assert "cannot run no-such-program" in emulate(workspace, *idle, "no-such-program", status=127).stderr
    node = boot("mi210", tenants=[{"pod": "a/b"}])
    node.process.send_signal(signal.SIGTERM)
    assert node.process.wait(30) == 128 + signal.SIGTERM
    assert not is_alive(json.loads((node.dir / "truth.json").read_bytes())["tenants"][0]["pid"])


@pytest.mark.parametrize(
    "scenario, cause",
    [
        ("tenants:\n- pod: a/b\n  wats: 1", "line 3: unknown key 'wats'"),
        ("tenants: [{start: 5}]", "'5' is not a duration with a unit"),
        ("tenants: [{pod: b}]", "a pod is NAMESPACE/NAME"),
        ("tenants: [{gpu: 1}]", "there is no GPU 1"),
        ("tenants: [{rates: {tcp_req: 1}}]", "mi210 has no event tcp_req"),
        ("tenants: [{rates: {sq_wave: 1}}]", "no event called 'sq_wave'"),
        ("clock: manual\nclock: manual", "'clock' is given twice"),
        ("tenants: [{pod: a/b, vram: 100GiB}]", "allocating VRAM failed"),
        ("tenants: [", "scenario.yaml: line 1"),
    ],
)
def test_a_bad_scenario_names_its_fault(workspace, scenario, cause):
    path = workspace.write("scenario.yaml", scenario)
    done = emulate(workspace, "--gpus", "mi210", "--scenario", path, "--", "echo", "ran", status=FAILURE)
    assert cause in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--gpus", "mi400", "true"], "unknown board 'mi400'"),
        (["--gpus", "mi300x:9", "true"], "64 render nodes"),
        (["--gpu", "mi210", "true"], "unknown option --gpu"),
        (["--rocr", os.devnull, "true"], "libhsa-runtime64"),
        ([], "COMMAND is missing"),
        (["ctl", "truth"], "--state-dir"),
    ],
)
def test_a_bad_command_line_names_its_fault(workspace, words, cause):
    assert cause in emulate(workspace, *words, status=FAILURE).stderr


def test_a_state_directory_in_use_is_left_alone(boot, workspace):
    precious = workspace.write("sysfs/precious", "mine")
    assert "in the way" in emulate(workspace, "--state-dir", workspace.path, "true", status=FAILURE).stderr
    assert precious.read_text() == "mine"
    node = boot("mi210")
    assert "already running" in emulate(workspace, "--state-dir", node.dir, "true", status=FAILURE).stderr
    assert node.start() == 1
