"""Who is who, exact sums and the caps, with real eBPF on the emulator."""

import os

import pytest
from harness import check_with_promtool, check_with_reference_parser, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")

DEVICE_WAVES = "amdgpu_sq_waves_total"
WAVES = "amdgpu_workload_sq_waves_total"
PROCESS_WAVES = "amdgpu_process_sq_waves_total"
ACTIVE = "amdgpu_workload_active_seconds_total"
WAITING = "wavemeter_workloads_waiting_for_name"
CELL = ("gpu", "partition", "xcc", "se", "sa", "wgp")
RATE = 2.0e6
FEW_EVENTS = {"events": ["sq_waves"]}


def burst(milliseconds=500, **tenant):
    bursts = {"count": 1, "busy": f"{milliseconds}ms"}
    return {"start": "500ms", "bursts": bursts, "rates": {"sq_waves": RATE}, **tenant}


def start(serve, gpus, tenants, workloads=None, counters=FEW_EVENTS, **options):
    scenario = {"clock": "counting", "tenants": tenants}
    return serve(gpus, scenario, config={"counters": counters, "workloads": workloads or {}}, **options)


def wait_for_waves(node, busy_seconds):
    """The first scrape in which the workloads have all that the tenants made."""
    return node.wait_for(lambda m: m.sum(WAVES) == pytest.approx(busy_seconds * RATE, rel=1e-3))


def assert_sums_agree(metrics, events=("sq_waves",)):
    for event in events:
        device = metrics.sum_by(f"amdgpu_{event}_total", CELL)
        assert device and metrics.sum_by(f"amdgpu_workload_{event}_total", CELL) == device, event


@pytest.mark.sanitize
@pytest.mark.core
def test_shares_add_up_exactly_in_every_cell_of_every_scrape(serve):
    tenants = [
        {"pod": "team/steady", "gpu": "all", "start": "1s"},
        {"service": "render", "gpu": "all", "start": "500ms", "bursts": {"busy": "130ms", "idle": "70ms"}},
        {"slurm": "42", "gpu": 0, "start": "500ms", "bursts": {"busy": "17ms", "idle": "29ms"}},
    ]
    node = start(serve, "rx9070,mi300x", tenants, counters={}, flags=["--collector.processes"])
    metrics = node.wait_for(lambda m: sum(n > 0 for n in m.sum_by(WAVES, ("gpu", "kind")).values()) >= 5)
    for _ in range(4):
        metrics = node.wait_for(lambda m, seen=metrics.sum(DEVICE_WAVES): m.sum(DEVICE_WAVES) > seen)
        events = [event for event in metrics.sum_by("amdgpu_event_info", "event") if f"amdgpu_{event}_total" in metrics]
        assert len(events) > 5
        assert_sums_agree(metrics, events)
        for kind in ("pod", "service", "slurm"):
            assert metrics.sum_by(PROCESS_WAVES, CELL, kind=kind) == metrics.sum_by(WAVES, CELL, kind=kind)
    assert metrics.sum(ACTIVE, method="packets") > 0


def test_eight_processes_of_one_container_on_eight_gpus_are_counted_once(serve):
    node = start(serve, "mi210:8", [burst(pod="team/trainer", gpu="all")], flags=["--collector.processes"])
    metrics = wait_for_waves(node, 8 * 0.5)
    assert_sums_agree(metrics)
    assert metrics.value("wavemeter_workloads") == 1
    assert metrics.sum_by(WAVES, "gpu", pod="trainer") == metrics.sum_by(DEVICE_WAVES, "gpu")
    assert metrics.sum(ACTIVE, method="exclusive") == metrics.sum(ACTIVE)

    truth = node.truth()
    gpu_of = {str(tenant["pid"]): truth["devices"][tenant["device"]]["gpu"] for tenant in truth["tenants"]}
    assert len(gpu_of) == 8
    expected = {(pid, gpu): metrics.sum(DEVICE_WAVES, gpu=gpu) for pid, gpu in gpu_of.items()}
    assert metrics.sum_by(PROCESS_WAVES, ("pid", "gpu"), pod="trainer") == expected


@pytest.mark.parametrize("flags", [[], ["--no-collector.ebpf"]], ids=["ebpf", "sysfs"])
def test_every_kind_of_workload_has_its_labels(serve, flags):
    owners = {"pod": "team/trainer", "docker": "web", "slurm": "4711", "service": "ollama", "process": "blender"}
    node = start(serve, "mi210:5", [{"gpu": gpu, kind: owners[kind]} for gpu, kind in enumerate(owners)], flags=flags)
    metrics = node.wait_for(lambda m: len([s for s in m.select(ACTIVE, method="exclusive") if s.value > 0]) == 5)
    pod, container, *_ = node.truth()["tenants"]
    found = [s.labels for s in metrics.select(ACTIVE, method="exclusive") if s.value > 0]
    found.sort(key=lambda labels: labels["gpu"])
    assert [{key: value for key, value in labels.items() if key not in ("gpu", "method")} for labels in found] == [
        {"kind": "pod", "namespace": "team", "pod": "trainer", "pod_uid": pod["pod_uid"], "container": "main"},
        {"kind": "container", "name": container["container_id"][:12]},
        {"kind": "slurm", "job_id": "4711"},
        {"kind": "service", "name": "ollama.service"},
        {"kind": "process", "name": "blender"},
    ]
    assert PROCESS_WAVES not in metrics
    assert ("amdgpu_workload_packets_total" in metrics) == (not flags)


def test_a_pod_that_lives_for_a_second_is_named_retained_and_then_ends(serve):
    node = start(serve, "rx9070xt", [burst(700, pod="team/brief", exit=True)], {"retain": "5s"})
    links = node.workspace.node / "container-logs"
    wait_until(lambda: node.truth()["tenants"][0]["done"] and not any(links.iterdir()))
    metrics = wait_for_waves(node, 0.7)
    assert metrics.sum(WAVES, namespace="team", pod="brief", container="main") == metrics.sum(DEVICE_WAVES)
    node.wait_for(lambda m: m.select(WAVES, pod="brief") and not m.select("amdgpu_workload_vram_bytes", pod="brief"))

    metrics = node.wait_for(lambda m: m.value("wavemeter_workloads") == 0)
    assert "brief" not in metrics.text
    assert metrics.sum_by(WAVES, "kind") == {"unattributed": 0}


@pytest.mark.sanitize
def test_usage_waits_for_a_name_that_comes_late(serve):
    node = start(serve, "rx9070xt", [burst(pod="team/late", log_delay="1h")])
    metrics = node.wait_for(lambda m: m.sum(DEVICE_WAVES) == pytest.approx(0.5 * RATE, rel=1e-3))
    assert metrics.value(WAITING) == 1
    assert metrics.sum_by(WAVES, "kind") == {"unattributed": 0}

    [tenant] = node.truth()["tenants"]
    link = node.workspace.node / f"container-logs/late_team_main-{tenant['container_id']}.log"
    link.symlink_to(f"/var/log/pods/team_late_{tenant['pod_uid']}/main/0.log")
    metrics = node.wait_for(lambda m: m.value(WAITING) == 0)
    assert metrics.sum(WAVES, pod="late") == metrics.sum(DEVICE_WAVES)


@pytest.mark.sanitize
def test_hostile_names_stay_text(serve):
    names = {
        b'a"} 1\nx{b="\\': 'a"} 1\nx{b="\\',
        b"<b>\x1b[2J) R 1 (": "<b>\x1b[2J) R 1 (",
        b"half \xe2\x82": "half \ufffd",
    }
    tenants = [{"process": name} for name in names] + [{"pod": b'n"s\\/p\n\xff'}]
    node = start(serve, "rx9070xt", tenants, flags=["--collector.processes", "--log.level", "debug"])
    metrics = node.wait_for(lambda m: len(m.sum_by(PROCESS_WAVES, "pid")) == len(tenants))
    assert set(metrics.sum_by(PROCESS_WAVES, ("name", "comm"), kind="process")) == {(n, n) for n in names.values()}
    assert set(metrics.sum_by(WAVES, ("namespace", "pod"), kind="pod")) == {('n"s\\', "p\n\ufffd")}
    assert check_with_reference_parser(metrics.text) == len(metrics)
    check_with_promtool(node.get("/metrics").text)
    assert "\x1b" not in node.log


@pytest.mark.parametrize("cap", [{"max_workloads": 2}, {"max_series": 110}], ids=["workloads", "series"])
def test_past_a_cap_usage_goes_to_overflow_and_none_is_lost(serve, cap):
    node = start(serve, "rx9070xt", [burst(300, pod="team/job", start="1500ms", copies=5, every="400ms")], cap)
    metrics = wait_for_waves(node, 5 * 0.3)
    assert_sums_agree(metrics)
    assert len(metrics.sum_by(WAVES, "pod", kind="pod")) == metrics.value("wavemeter_workloads") == 2
    assert metrics.sum(WAVES, kind="overflow") == pytest.approx(3 * 0.3 * RATE, rel=0.2)
    own_series = sum(len(metrics.select(name, kind="pod")) for name in metrics.names)
    assert own_series <= metrics.value("wavemeter_workload_series") <= metrics.value("wavemeter_workload_series_limit")
