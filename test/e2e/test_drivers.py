"""The five forms of KFD's profiler ioctl, and firmware that must get no packets."""

import json
import os
import signal
import subprocess

import pytest
from counting import FIRST, SECOND, busy_pods, final_counts, shortfalls, wait_for_counts, wait_for_reason
from emulated_node import VIOLATION
from harness import program
from harness.workspace import run

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the profiler lock needs CAP_PERFMON")

THIRD = "0000:0b:00.0"
REASONS = {"mainline_v2": "ok", "dkms": "ok", "dkms_0x28": "ok", "mainline": "may_deadlock", "none": "no_profiler_ioctl"}
ALWAYS_RIGHT_ON_RDNA = {"grbm_count", "grbm_busy", "sq_waves", "sq_busy_cycles"}


def locks(truth):
    keys = ("profiler_locks", "profiler_unlocks", "profiler_locks_abandoned")
    return [tuple(board[key] for key in keys) for board in truth["boards"]]


@pytest.mark.parametrize("driver", REASONS)
def test_no_driver_is_harmed_and_no_series_is_wrong(serve, driver):
    # Partitions 1 and 6 have queues from before the lock, and it can name only one of them.
    work = {"pod": "team/trainer", "start": "500ms", "bursts": {"count": 1, "busy": "2500ms"}}
    tenants = [work | {"gpu": [0, 1, 3, 8], "queue": "before"}, work | {"gpu": [5, 8], "pod": "team/latecomer"}]
    exporter = serve("rx9070xt,mi210,mi300x-cpx", {"profiler_ioctl": driver, "clock": "counting", "tenants": tenants})
    exporter.ctl("wait")
    metrics, truth = final_counts(exporter)

    locked = REASONS[driver] == "ok"
    assert truth["violations"] == [] and locks(truth) == [(locked, locked, 0)] * 3
    assert {board["performance_level"] for board in truth["boards"]} == {"auto"}
    assert metrics.reason("profiler_ioctl", gpu=FIRST) == metrics.reason("profiler_ioctl", gpu=SECOND) == REASONS[driver]
    published = [shortfalls(metrics, device) for device in truth["devices"]]
    for device, events in zip(truth["devices"], published):
        for name, (counts, _) in events.items():
            lost_a_window = metrics.value("amdgpu_event_dropped_windows_total", gpu=device["gpu"],
                                          partition=device["partition"], event=name) > 0
            assert 0 <= counts < (1 if lost_a_window else 0.005), (device["index"], name)

    asked = set(metrics.sum_by("amdgpu_event_info", "event", gpu=FIRST))
    withheld = set() if driver == "mainline_v2" else asked - ALWAYS_RIGHT_ON_RDNA
    assert published[0].keys() == asked - withheld and len(asked) == 15
    assert {event for event, stuck in metrics.sum_by("amdgpu_event_stuck", "event", gpu=FIRST).items() if stuck} == withheld
    assert set(metrics.sum_by("amdgpu_event_skipped", "event", gpu=FIRST, reason="clock_gated")) == withheld
    assert not [event for event in withheld if metrics.select(f"amdgpu_workload_{event}_total", gpu=FIRST)]

    assert all("gl2c_hit" in events for events in published[1:])
    without_sq = [index for index, events in enumerate(published) if "sq_waves" not in events]
    assert without_sq == ([8] if locked else list(range(1, 10)))
    [skip] = metrics.select("amdgpu_event_skipped", gpu=THIRD, partition=6, event="sq_waves")
    assert skip.labels["reason"] == ("older_queues" if locked else "no_profiler_ioctl")


def test_the_lock_is_kept_through_reloads_and_sq_returns_when_older_queues_end(serve):
    tenants = [{"pod": f"team/old-{gpu}", "gpu": gpu, "queue": "before"} for gpu in (2, 5)]
    exporter = serve("mi300x-cpx", {"tenants": tenants}, config={})
    metrics = exporter.wait_for(lambda m: m.sum("amdgpu_sq_waves_total", partition=2))
    assert metrics.reason("profiler_ioctl", partition=5) == "older_queues"

    exporter.write_config({"counters": {"events": ["sq_waves", "sq_insts_salu"]}})
    exporter.signal(signal.SIGHUP)
    exporter.ctl("add", {"pod": "team/new", "gpu": 5})
    exporter.ctl("remove", "team/old-5")
    exporter.wait_for(lambda m: m.sum("amdgpu_sq_insts_salu_total", partition=5))
    assert exporter.truth()["boards"][0]["profiler_lock"] == exporter.sampler_pid
    exporter.stop()
    assert locks(exporter.truth()) == [(1, 1, 0)]


def test_the_lock_is_kept_while_a_partition_goes_and_returns(serve):
    exporter = serve("mi300x-cpx", {}, config={"counters": {"window": "100ms"}})
    exporter.ctl("fault", "profiler", 0)
    wait_for_reason(exporter, "other_profiler", partition=0)
    exporter.ctl("clear", "profiler", 0)
    exporter.run("resume")
    wait_for_reason(exporter, "ok", partition=0)
    assert locks(exporter.truth()) == [(1, 0, 0)]


def test_the_sampler_unlocks_before_it_exits_even_from_a_hung_gpu(serve):
    exporter = serve("mi210:2", {"tenants": busy_pods(2)}, config={"counters": {"window": "100ms"}})
    wait_for_counts(exporter, FIRST, SECOND)
    exporter.ctl("fault", "hang", 0)
    exporter.stop()
    assert locks(exporter.truth()) == [(1, 1, 0)] * 2


def test_doctor_says_why_the_ioctl_is_avoided_and_the_operator_can_overrule_it(workspace):
    node = {"gpus": "mi210,rx9070xt", "scenario": {"profiler_ioctl": "mainline"}}
    checks = json.loads(workspace.run("doctor", "--json", status=1, **node).stdout)["checks"]
    instinct, radeon = [check for check in checks if check["check"] == "profiler_ioctl"]
    assert (instinct["verdict"], instinct["reason"], radeon["reason"]) == ("fail", "may_deadlock", "may_deadlock")
    assert "7.2 to 7.4" in instinct["detail"] and "counters.profiler_ioctl to on" in instinct["remedy"]

    command = [*workspace.emulator(**node), program("wavemeter"), "dump", "--counters.profiler-ioctl", "on"]
    done = subprocess.run(command, env=workspace.environment(emulated=True), capture_output=True, text=True, check=False)
    assert done.returncode == VIOLATION and "deadlocks this driver" in done.stderr


def test_off_never_calls_the_ioctl_and_a_reload_turns_it_on(serve):
    exporter = serve("mi210", {"tenants": busy_pods(1)}, config="counters: {profiler_ioctl: off}")
    assert exporter.scrape().reason("profiler_ioctl") == "disabled"
    assert locks(exporter.truth()) == [(0, 0, 0)]
    exporter.write_config({"counters": {"profiler_ioctl": True}})  # as Helm writes "on"
    exporter.signal(signal.SIGHUP)
    wait_for_counts(exporter, FIRST)


def test_version_2_frees_a_radeons_counters_without_privileges(workspace):
    unprivileged = ["setpriv", "--bounding-set=-perfmon,-sys_admin"]
    command = [*workspace.emulator("rx9070xt"), *unprivileged, program("wavemeter"), "dump"]
    scrape = run(command, workspace.environment(emulated=True)).stdout
    assert "\namdgpu_sq_insts_valu_total{" in scrape and "clock_gated\"" not in scrape
    assert locks(json.loads((workspace.node / "truth.json").read_bytes())) == [(0, 0, 0)]


def test_old_mi300_firmware_gets_no_packet_unless_the_operator_insists(serve):
    exporter = serve("mi300x,mi210", {"cp_firmware": 177, "tenants": busy_pods(2)}, config={})
    metrics = wait_for_counts(exporter, SECOND)
    assert metrics.reason("counters", gpu=FIRST) == "old_firmware" and metrics.select("amdgpu_power_watts", gpu=FIRST)
    exporter.wait_for_log("CP firmware is 177, and gfx942 needs 186")
    assert "old_firmware" in exporter.run("doctor", "--self-test", "--gpu", "0", "--json", status=1).stdout
    truth = exporter.truth()
    assert (truth["devices"][0]["starts"], truth["devices"][0]["processes"]) == (0, 1), "only the tenant"
    assert (truth["boards"][0]["resets"], locks(truth)[0]) == (0, (0, 0, 0))

    exporter.write_config("counters: {min_firmware: off}")
    exporter.signal(signal.SIGHUP)
    exporter.wait_for(lambda m: m.get("wavemeter_counters_faults_total", gpu=FIRST, reason="gpu_reset"))
    assert exporter.truth()["boards"][0]["resets"] > 0
