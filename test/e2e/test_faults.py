"""One GPU, or the sampler, goes wrong. Scrapes, sensors and the other GPU carry on, and no counter falls or jumps."""

import os
import signal
import time
from pathlib import Path

import pytest
from counting import (
    FIRST,
    SECOND,
    STEADY,
    Witness,
    assert_no_more_than_truth,
    busy_pods,
    final_counts,
    seconds,
    wait_for_counts,
    wait_for_reason,
)
from harness import is_alive, wait_until

pytestmark = pytest.mark.sanitize
PROMISED_SECONDS = 5


@pytest.fixture
def node(serve):
    exporter = serve("rx9070xt,mi210", {"tenants": busy_pods(2)}, config={"counters": STEADY | {"window": "100ms"}})
    Witness(exporter)
    wait_for_counts(exporter, FIRST, SECOND)
    return exporter


def uncounted(exporter, gpu):
    """A clock that runs only while the GPU is not being counted."""
    metrics = exporter.scrape()
    return metrics.value("wavemeter_counters_last_read_timestamp_seconds", gpu=gpu) - seconds(metrics, gpu, "grbm_count")


def assert_sensors_carry_on(exporter, gpu):
    energy = exporter.scrape().sum("amdgpu_energy_joules_total", gpu=gpu)
    metrics = exporter.wait_for(lambda m: m.sum("amdgpu_energy_joules_total", gpu=gpu) > energy)
    assert metrics.value("amdgpu_power_watts", gpu=gpu) > 0


def assert_recovers(exporter):
    wait_for_counts(exporter, FIRST, SECOND)
    assert_no_more_than_truth(*final_counts(exporter))


@pytest.mark.parametrize(
    ("fault", "reason"), [("hang", "hung"), ("queue-error", "queue_error"), ("memory", "memory_fault"), ("reset", "gpu_reset")]
)
@pytest.mark.core
def test_a_gpu_fault(node, fault, reason):
    lost_before = uncounted(node, SECOND)
    node.ctl("fault", fault, 0)
    node.wait_for(lambda m: m.get("wavemeter_counters_faults_total", gpu=FIRST, reason=reason))
    if fault != "reset":
        assert wait_for_reason(node, reason, gpu=FIRST).value("wavemeter_collector_up", collector="counters", gpu=FIRST) == 0
        node.ctl("clear", fault, 0)

    node.wait_for(lambda m: m.value("wavemeter_sampler_starts_total") >= 2)
    metrics = wait_for_counts(node, SECOND)
    restarts = metrics.value("wavemeter_sampler_starts_total") - 1
    assert uncounted(node, SECOND) - lost_before < PROMISED_SECONDS * restarts
    assert not metrics.select("wavemeter_counters_faults_total", gpu=SECOND)
    assert_sensors_carry_on(node, FIRST)
    assert_recovers(node)


def test_a_gpu_that_keeps_faulting_is_left_alone_until_resumed(node):
    node.ctl("fault", "queue-error", 0)
    began = time.monotonic()
    metrics = wait_for_reason(node, "quarantined", gpu=FIRST)
    assert metrics.value("wavemeter_counters_faults_total", gpu=FIRST) == 4
    assert time.monotonic() - began >= 2 + 4 + 8, "it did not back off"

    node.ctl("clear", "queue-error", 0)
    wait_for_counts(node, SECOND)
    starts = node.truth()["devices"][0]["starts"]
    assert_sensors_carry_on(node, FIRST)
    assert node.truth()["devices"][0]["starts"] == starts
    assert node.scrape().reason("counters", gpu=FIRST) == "quarantined"

    node.run("resume", "--gpu", FIRST)
    assert_recovers(node)


def test_a_gpu_vanishes_and_returns(node):
    node.ctl("fault", "vanish", 0)
    metrics = node.wait_for(lambda m: not m.select("amdgpu_info", gpu=FIRST))
    assert {name for name in metrics.names if metrics.select(name, gpu=FIRST)} == {"amdgpu_healthy", "amdgpu_health_info"}
    wait_for_counts(node, SECOND)

    node.ctl("clear", "vanish", 0)
    node.ctl("add", {"pod": "team/newcomer", "gpu": 0})
    assert_recovers(node)


def test_a_driver_that_loads_later_is_found(serve):
    exporter = serve("mi210", {"absent": [0]})
    assert exporter.scrape().reason("sampler") == "no_gpu"
    exporter.ctl("clear", "vanish", 0)
    exporter.ctl("add", {"pod": "team/trainer"})
    wait_for_counts(exporter, FIRST)


def test_a_repartition_under_the_sampler(serve):
    exporter = serve("mi300x,mi210", {"tenants": busy_pods(2)[1:]}, config={"counters": STEADY})
    Witness(exporter)
    wait_for_counts(exporter, SECOND)
    exporter.ctl("repartition", 0, "cpx", "force")
    metrics = exporter.wait_for(lambda m: len(m.sum_by("amdgpu_grbm_count_total", "partition", gpu=FIRST)) == 8)
    assert not metrics.select("amdgpu_info", gpu=FIRST, partition=None)
    wait_for_counts(exporter, SECOND)


@pytest.mark.parametrize(("fault", "reason"), [("render-eperm", "render_node_refused"), ("render-eacces", "rocr_failed")])
def test_a_refused_render_node(node, fault, reason):
    node.run("pause")
    node.ctl("fault", fault, 0)
    node.run("resume")
    wait_for_reason(node, reason, gpu=FIRST)
    node.wait_for_log("/dev/dri/renderD128")
    if fault == "render-eperm":  # ROCr itself gives up on every GPU after EACCES
        wait_for_counts(node, SECOND)
    assert_sensors_carry_on(node, FIRST)
    node.ctl("clear", fault, 0)
    assert_recovers(node)


def test_a_sysfs_read_that_blocks(node):
    node.ctl("fault", "sysfs-block", 0)
    node.wait_for(lambda m: m.value("wavemeter_collector_up", collector="sensors", gpu=FIRST) == 0)
    wait_for_counts(node, FIRST, SECOND)
    assert_sensors_carry_on(node, SECOND)
    node.stop(timeout=PROMISED_SECONDS)


@pytest.mark.parametrize(
    ("number", "reason"),
    [(signal.SIGKILL, "sampler_died"), (signal.SIGABRT, "sampler_died"), (signal.SIGSTOP, "sampler_unresponsive")],
)
def test_the_sampler_is_replaced(node, number, reason):
    sampler = node.sampler_pid
    [core_limit] = [line for line in Path(f"/proc/{sampler}/limits").read_text().splitlines() if "core file" in line]
    assert core_limit.split()[4:6] == ["0", "0"]

    os.kill(sampler, number)
    node.wait_for(lambda m: m.get("wavemeter_sampler_failures_total", reason=reason) == 1)
    wait_until(lambda: not is_alive(sampler), "the old sampler to go")
    assert_recovers(node)
    assert node.scrape().value("wavemeter_sampler_starts_total") == 2


@pytest.mark.parametrize("trouble", ["hang", "stopped"])
def test_sigterm_ends_everything_in_time(node, trouble):
    sampler = node.sampler_pid
    if trouble == "hang":
        node.ctl("fault", "hang", 0)
    else:
        os.kill(sampler, signal.SIGSTOP)
    time.sleep(0.3)  # until a read is under way
    node.signal(signal.SIGTERM)
    wait_until(lambda: not is_alive(node.pid) and not is_alive(sampler), "both to end", PROMISED_SECONDS)
    node.stop()
    assert not node.truth()["devices"][1]["counting"]


@pytest.mark.parametrize("stopped", [False, True])
def test_the_sampler_never_outlives_the_daemon(node, stopped):
    sampler = node.sampler_pid
    if stopped:
        os.kill(sampler, signal.SIGSTOP)
    node.signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(sampler), "the sampler to end", PROMISED_SECONDS)
    node.stop(status=128 + signal.SIGKILL)
