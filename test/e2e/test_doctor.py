"""wavemeter doctor on healthy and broken emulated nodes."""

import json
import os
import re
import socket

import pytest

from harness import program
from harness.workspace import run

needs_probes = pytest.mark.skipif(os.geteuid() != 0, reason="a node without eBPF is not healthy")
BUSY = {"tenants": [{"pod": "secret-team/trainer", "queue": "before"}]}
SELF_TEST = ("clock", "waves", "attribution", "read_index", "overhead")


def examine(workspace, gpus, scenario, *flags, **options):
    return json.loads(workspace.run("doctor", "--json", *flags, gpus=gpus, scenario=scenario, **options).stdout)


def findings(report, verdict=None, name=None):
    return [each for each in report["checks"] if verdict in (None, each["verdict"]) and name in (None, each["check"])]


def failures(report):
    """Without root the probes fail too, whatever else is broken."""
    failed = [each for each in findings(report, "fail") if os.geteuid() == 0 or each["check"] != "ebpf"]
    assert not report["passed"] and all(each["remedy"] for each in failed)
    return {(each["check"], each["reason"]): each for each in failed}


@needs_probes
def test_a_healthy_node_passes_with_a_report_fit_for_a_bug(workspace):
    text = workspace.run("doctor", gpus="rx9070xt,mi300x", scenario=BUSY).stdout
    passed = set(re.findall(r"^ok +(\w+)", text, re.M))
    assert passed >= {"access", "rocr", "counters", "profiler_ioctl", "power_state", "ebpf", "counts", "preflight"}
    assert re.search(r"^skip +kubelet", text, re.M) and re.search(r"^Passed: .* 0 fail", text, re.M)
    assert re.search(r"GiB VRAM free, \d+% busy, 1 workload, \d+ W, not throttled, edge \d+ C", " ".join(text.split()))
    assert os.uname().release in text and "libhsa-runtime64" in text and "gfx942" in text
    assert "secret-team" not in text and not re.search(rf"\b{re.escape(socket.gethostname())}\b", text)
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text


def test_it_names_an_old_rocr(workspace):
    report = examine(workspace, "rx9070xt", {}, rocr="system", status=1)
    assert set(failures(report)) == {("rocr", "not_in_rocr")}
    assert "newer ROCr" in failures(report)["rocr", "not_in_rocr"]["remedy"]


def test_it_names_a_missing_profiler_ioctl(workspace):
    report = examine(workspace, "mi210", {"profiler_ioctl": "none"}, status=1)
    assert set(failures(report)) == {("profiler_ioctl", "no_profiler_ioctl")}


@pytest.mark.parametrize("tenants", [{}, BUSY], ids=["idle", "busy"])
def test_it_names_counters_stuck_at_zero(workspace, tenants):
    report = examine(workspace, "rx9070xt", {"stuck_counters": True, **tenants}, status=1)
    assert "grbm_count" in failures(report)["counts", "stuck"]["detail"]
    assert "--counters.power-state standard" in failures(report)["counts", "stuck"]["remedy"]


@needs_probes
def test_its_remedy_for_stuck_counters_works(workspace):
    assert examine(workspace, "rx9070xt", {"stuck_counters": True, **BUSY}, "--counters.power-state", "standard")["passed"]


def test_it_names_missing_bpf_privileges(workspace):
    without = ["setpriv", "--bounding-set=-bpf,-perfmon,-sys_admin"] if os.geteuid() == 0 else []
    command = [*workspace.emulator("rx9070xt", {}), *without, program("wavemeter"), "doctor", "--json"]
    report = json.loads(run(command, workspace.environment(emulated=True), status=1).stdout)
    [failure] = findings(report, "fail")
    assert (failure["check"], failure["reason"]) == ("ebpf", "no_privileges") and "CAP_BPF" in failure["remedy"]


def test_it_names_a_refused_device_and_a_node_without_gpus(workspace):
    script = "wavemeter-emu ctl fault render-eperm 1; wavemeter doctor --json"
    done = run([*workspace.emulator("mi210:2", {}), "sh", "-ec", script], workspace.environment(emulated=True), status=1)
    assert failures(json.loads(done.stdout))["access", "device_cgroup"]["gpu"] == "0000:07:00.0"
    assert ("devices", "no_gpu") in failures(examine(workspace, None, None, status=1))


@needs_probes
def test_it_examines_a_running_daemon_without_touching_its_counters(serve):
    daemon = serve("rx9070xt")
    report = json.loads(daemon.run("doctor", "--json").stdout)
    assert report["examined"] == "the running daemon" and findings(report, "ok", "counts")
    assert daemon.truth()["devices"][0]["stops"] == 0
    daemon.run("pause")
    starts = daemon.truth()["devices"][0]["starts"]
    report = json.loads(daemon.run("doctor", "--json").stdout)
    assert [each["reason"] for each in findings(report, "skip", "counters")] == ["paused"]
    assert daemon.truth()["devices"][0]["starts"] == starts


@needs_probes
@pytest.mark.parametrize(
    ("gpus", "read_index"),
    [
        pytest.param("rx9070,mi300x", "at_completion", marks=pytest.mark.sanitize),
        ("rx9060xt,vega64,mi50,mi100,mi210", "at_launch"),
    ],
)
def test_the_self_test_passes_and_finds_when_the_read_index_moves(workspace, gpus, read_index):
    report = examine(workspace, gpus, {"read_index": read_index}, "--self-test")
    count = len(gpus.split(","))
    for name in ("counts", "clock", "waves", "attribution"):
        assert [each["reason"] for each in findings(report, "ok", name)] == ["ok"] * count, report
    assert [each["reason"] for each in findings(report, name="read_index")] == [read_index] * count
    assert all(re.match(r"[\d.]+ s counted, [\d.]+ s not", each["detail"])
               for each in findings(report, name="overhead"))

    radeons = sum(board.startswith("rx") for board in gpus.split(","))
    for name, reason in {"saturation": "saturates", "free_running": "ok", "gfxoff": "not_entered"}.items():
        assert [each["reason"] for each in findings(report, "ok", name)] == [reason] * radeons, report

    # The kernel whose waves are compared runs for half a second, of five on Instinct and eight on RDNA4.
    truth = json.loads((workspace.node / "truth.json").read_bytes())
    launched = sum(process["waves"] for process in truth["processes"])
    reported = sum(int(each["detail"].split()[0].replace(",", "")) for each in findings(report, name="waves"))
    assert 8 * reported < launched < 18 * reported


@pytest.mark.parametrize(("gfxoff", "found"), [("keeps_selects", "kept"), ("clears_selects", "clears_selects")])
def test_the_self_test_reports_what_a_gated_radeon_does(workspace, gfxoff, found):
    report = examine(workspace, "rx9070xt", {"profiler_ioctl": "dkms", "gfxoff": gfxoff}, "--self-test", status=1)
    assert set(failures(report)) == {("power_state", "events_stuck")}
    checks = {each["check"]: each for each in report["checks"]}
    assert [checks[name]["reason"] for name in ("saturation", "gfxoff")] == ["saturates", found]
    assert "number 0x86, version 1 at byte 8" in checks["profiler_ioctl"]["detail"]
    assert report["gpus"][0]["cp_firmware"] == 3290
    if gfxoff == "keeps_selects":
        assert "Withheld, running free: sq_instructions, sq_inst_cycles_valu, ta_busy." in checks["free_running"]["detail"]
        assert "Withheld, at zero: sq_insts_valu, gl2c_hit," in checks["free_running"]["detail"]


def test_the_self_test_finds_a_block_that_only_load_shows_to_be_stuck(workspace):
    report = examine(workspace, "rx9070xt", {"stuck_counters": ["SQ"]}, "--self-test", status=1)
    assert {("waves", "stuck"), ("counts", "stuck"), ("power_state", "events_stuck")} <= set(failures(report))


@needs_probes
@pytest.mark.core
def test_the_self_test_borrows_a_busy_gpu_and_does_not_blame_it(serve):
    daemon = serve("rx9070xt", BUSY)
    report = json.loads(daemon.run("doctor", "--self-test", "--json").stdout)
    assert "on loan" in report["examined"] and {each["check"] for each in report["checks"]} >= set(SELF_TEST)
    assert [each["reason"] for each in findings(report, "warn", "waves")] == ["shared"]
    daemon.wait_for(lambda metrics: metrics.sum("wavemeter_collector_up", collector="counters") == 1)
