"""The sampler makes way: for operators, for other profilers, for tenants and for sleep."""

import os
import stat
import subprocess
import time
from pathlib import Path

import pytest
from counting import (
    FIRST,
    SECOND,
    STEADY,
    Witness,
    assert_equal_to_truth,
    assert_no_more_than_truth,
    busy_pods,
    final_counts,
    seconds,
    wait_for_counts,
    wait_for_device,
    wait_for_reason,
)
from harness import program, wait_until

QUICK = {"counters": STEADY | {"window": "100ms"}}


def gpu_descriptors(exporter):
    return sum(each["descriptors"] for each in exporter.truth()["processes"] if each["alive"] and not each["tenant"])


@pytest.mark.sanitize
def test_pausing_one_gpu_frees_its_counters_queue_and_lock(serve):
    exporter = serve("mi210,rx9070xt", {"tenants": busy_pods(2)}, config=QUICK)
    Witness(exporter)
    wait_for_counts(exporter, FIRST, SECOND)
    queues = exporter.truth()["devices"][0]["queues"]

    exporter.run("pause", "--gpu", "03:00.0")
    truth = exporter.truth()
    assert (truth["devices"][0]["counting"], truth["devices"][0]["queues"]) == (False, queues - 1)
    assert truth["boards"][0]["profiler_lock"] is None
    paused = exporter.scrape()
    assert paused.reason("counters", gpu=FIRST) == "paused"
    assert seconds(wait_for_counts(exporter, SECOND), FIRST) == seconds(paused, FIRST)

    exporter.run("resume", "--gpu", "0")
    assert wait_for_counts(exporter, FIRST).value("wavemeter_sampler_starts_total") == 1
    assert_equal_to_truth(*final_counts(exporter))


@pytest.mark.sanitize
@pytest.mark.core
def test_a_node_wide_pause_closes_every_descriptor_and_allows_repartitioning(serve):
    exporter = serve("mi300x", {}, config=QUICK)
    assert gpu_descriptors(exporter) > 0
    assert exporter.ctl("repartition", 0, "cpx", status=1) == ""

    exporter.run("pause")
    assert exporter.sampler_pid is None
    assert gpu_descriptors(exporter) == 0
    assert "whole node is paused" in exporter.run("resume", "--gpu", FIRST, status=1).stderr
    exporter.ctl("repartition", 0, "cpx")

    exporter.run("resume")
    exporter.wait_for(lambda m: len(m.sum_by("amdgpu_grbm_count_total", "partition")) == 8)


def test_a_pause_can_end_by_itself(serve):
    exporter = serve("mi210", {"tenants": busy_pods(1)}, config=QUICK)
    began = time.monotonic()
    assert exporter.run("pause", "--for", "2s").stdout == "Paused every GPU for 2s.\n"
    wait_for_reason(exporter, "ok")
    assert time.monotonic() - began >= 2


def test_pause_names_what_is_wrong(serve, workspace):
    assert "is wavemeter serve running" in workspace.run("pause", status=1).stderr
    exporter = serve("mi210", {})
    assert FIRST in exporter.run("pause", "--gpu", "7", status=1).stderr
    assert "unit" in exporter.run("pause", "--for", "30", status=1).stderr
    assert "above zero" in exporter.run("pause", "--for", "0", status=1).stderr
    assert exporter.scrape().reason("counters") == "ok"


def test_only_root_may_use_the_control_socket(serve):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    exporter = serve()
    socket = Path(exporter.env["WAVEMETER_PATH_CONTROL_SOCKET"])
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600

    socket.parent.chmod(0o755)
    for mode in (0o600, 0o666):  # the daemon asks who is calling, whatever the file allows
        socket.chmod(mode)
        with open(program("wavemeter"), "rb") as binary:  # the checkout may be closed to that user
            done = subprocess.run([f"/proc/self/fd/{binary.fileno()}", "pause"], env=exporter.env, user=65534,
                                  pass_fds=[binary.fileno()], capture_output=True, text=True, check=False)
        assert (done.returncode, "only root" in done.stderr) == (1, True)
    assert exporter.scrape().reason("sampler") != "paused"


def test_the_daemon_and_the_sampler_keep_few_capabilities(serve):
    exporter = serve("mi210", {})
    dac_read_search, sys_ptrace, perfmon, bpf = (1 << number for number in (2, 19, 38, 39))
    for pid, allowed in [(exporter.pid, dac_read_search | sys_ptrace | perfmon | bpf), (exporter.sampler_pid, dac_read_search | perfmon)]:
        for task in Path(f"/proc/{pid}/task").iterdir():
            fields = dict(line.split(":", 1) for line in (task / "status").read_text().splitlines())
            assert int(fields["CapPrm"], 16) & ~allowed == 0, fields["Name"]


@pytest.mark.sanitize
def test_another_profiler_is_noticed_and_left_to_finish(serve):
    exporter = serve("rx9070xt,mi210", {"tenants": busy_pods(2)}, config=QUICK)
    Witness(exporter)
    wait_for_counts(exporter, FIRST, SECOND)
    for index, gpu in enumerate((FIRST, SECOND)):
        exporter.ctl("fault", "profiler", index)
        metrics = wait_for_reason(exporter, "other_profiler", gpu=gpu)
        assert metrics.value("wavemeter_counters_dropped_windows_total", gpu=gpu, reason="other_profiler") == 1
        assert exporter.truth()["devices"][index]["stops"] == 0, "STOP would end the other profiler's counting"
        exporter.ctl("clear", "profiler", index)
    wait_for_counts(exporter, FIRST, SECOND)
    assert_no_more_than_truth(*final_counts(exporter))


def test_no_packet_goes_to_a_gpu_whose_profiler_lock_is_taken(serve):
    exporter = serve("mi210", {"tenants": busy_pods(1)}, config=QUICK)
    exporter.run("pause")
    exporter.ctl("fault", "profiler-lock", 0)
    dwords = exporter.truth()["devices"][0]["dwords"]
    exporter.run("resume")
    wait_for_reason(exporter, "other_profiler")
    assert exporter.truth()["devices"][0]["dwords"] == dwords


def test_the_sampler_ends_on_an_idle_node_and_returns_with_a_tenant(serve):
    exporter = serve("rx9070xt", {"runtime_suspend": "1s"}, config={"counters": STEADY | {"idle_stop": "2s"}})
    wait_for_reason(exporter, "idle")
    wait_until(lambda: exporter.truth()["boards"][0]["suspended"], "the GPU to fall asleep")
    assert exporter.sampler_pid is None

    exporter.ctl("add", {"pod": "team/trainer"})
    wait_for_counts(exporter, FIRST)


def test_a_duty_cycle_holds_nothing_in_between(serve):
    config = {"counters": QUICK["counters"] | {"duty_cycle": {"count_for": "2s", "rest_for": "3s"}}}
    exporter = serve("mi210", {"tenants": busy_pods(1)}, config=config)
    wait_for_counts(exporter, FIRST)
    wait_for_reason(exporter, "duty_cycle")
    wait_until(lambda: exporter.sampler_pid is None and gpu_descriptors(exporter) == 0, "the sampler to let go")
    wait_for_counts(exporter, FIRST)
    metrics, truth = final_counts(exporter)
    assert_equal_to_truth(metrics, truth)
    assert seconds(metrics, FIRST) < truth["time"] - 2


@pytest.mark.parametrize("limit", [{"process_slots": 2}, {"queue_slots": 5}])
def test_the_sampler_stands_down_where_it_would_tip_gfx9_into_time_slicing(serve, limit):
    exporter = serve("mi210,mi210", {**limit, "tenants": busy_pods(2)}, config=QUICK)
    wait_for_counts(exporter, FIRST, SECOND)
    [(kind, available)] = limit.items()
    device = exporter.truth()["devices"][0]
    metrics = exporter.scrape()
    assert metrics.value(f"amdgpu_{kind}_available", gpu=FIRST) == available
    assert metrics.value("amdgpu_queue_slots_used", gpu=FIRST) == device["queues"]
    assert metrics.value("amdgpu_process_slots_used", gpu=FIRST) == device["processes"] == 2

    exporter.ctl("add", {"pod": "team/guest", "gpu": 0})
    wait_for_reason(exporter, "time_slicing", gpu=FIRST)
    wait_for_device(exporter, 0, lambda now: now["processes"] == 2 and not now["oversubscribed"], "room for the tenants")
    wait_for_counts(exporter, SECOND)

    exporter.ctl("remove", "team/guest")
    wait_for_counts(exporter, FIRST)
