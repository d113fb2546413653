"""Which container the kubelet reserved each device for, and what happens when the kubelet misbehaves."""

import time
from pathlib import Path

import mock_kubelet
import pytest
from mock_kubelet import Kubelet, dra_device, plugin_devices, pod

ALLOCATED = "amdgpu_workload_allocated_seconds_total"
FIRST_GPU = "0000:03:00.0"
TRAINER = pod("trainer", plugin_devices("amd.com/gpu", FIRST_GPU))
NO_COUNTERS = ["--no-collector.counters"]


@pytest.fixture
def kubelet(workspace):
    mock = Kubelet(workspace)
    yield mock
    mock.stop()


def wait_for_reason(node, reason):
    return node.wait_for(lambda m: m.reason("podresources") == reason, f"podresources to be {reason}")


def thread_names(pid):
    return [comm.read_text().strip() for comm in Path(f"/proc/{pid}/task").glob("*/comm")]


def test_plugin_devices_partitions_and_claims_find_their_device(serve, kubelet):
    node = serve("mi210,mi300x-cpx", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    whole, *partitions = node.truth()["devices"]
    platform = node.workspace.node / "sysfs/devices/platform"
    [third] = platform.glob(f"amdgpu_xcp_*/drm/renderD{partitions[2]['render_minor']}")

    def dra_name(device):
        return f"gpu-{device['card']}-{device['render_minor']}"

    kubelet.start(
        pod("whole", plugin_devices("amd.com/gpu", whole["gpu"]))
        + pod("parts", plugin_devices("amd.com/cpx_nps4", partitions[0]["gpu"], third.parents[1].name))
        + pod("claim", dra_device("gpu.amd.com", dra_name(partitions[4])))
        + pod("cdi", dra_device(cdi=f"k8s.gpu.amd.com/gpu=0d1e2f3a-4b5c-{dra_name(partitions[5])}"))
        + pod("others", plugin_devices("example.com/nic", whole["gpu"]), dra_device("gpu.example.com", dra_name(whole)))
        + pod("unknown", plugin_devices("amd.com/gpu", "0000:ff:00.0", ""))
    )
    socket = partitions[0]["gpu"]
    expected = {
        ("whole", whole["gpu"], None),
        ("parts", socket, "0"),
        ("parts", socket, "2"),
        ("claim", socket, "4"),
        ("cdi", socket, "5"),
    }
    metrics = node.wait_for(lambda m: len(m.select(ALLOCATED)) >= len(expected))
    assert set(metrics.sum_by(ALLOCATED, ("pod", "gpu", "partition"))) == expected
    assert metrics.reason("podresources") == "unknown_device"
    node.wait_for_log("0000:ff:00.0")


def test_containers_that_share_a_claim_are_billed_for_it_once(serve, kubelet):
    node = serve("mi210", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    [device] = node.truth()["devices"]
    claim = dra_device("gpu.amd.com", f"gpu-{device['card']}-{device['render_minor']}")
    began = time.monotonic()
    network_card = plugin_devices("amd.com/nic", "0000:44:00.0")
    kubelet.start(pod("pair", claim, container="first") + pod("pair", claim, network_card, container="second"))
    metrics = node.wait_for(lambda m: m.sum(ALLOCATED) > 8)
    assert metrics.reason("podresources") == "ok"
    shares = metrics.sum_by(ALLOCATED, "container")
    assert sum(shares.values()) <= time.monotonic() - began
    assert shares["first"] == pytest.approx(shares["second"])


def test_an_allocation_that_gains_its_uid_does_not_take_its_total_along(serve, kubelet):
    node = serve("mi210", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    kubelet.start(TRAINER)
    waited = node.wait_for(lambda m: m.get(ALLOCATED, pod_uid=None)).value(ALLOCATED)
    linked = time.monotonic()
    link = node.workspace.node / f"container-logs/trainer_team_main-{'1' * 64}.log"
    link.symlink_to(f"/var/log/pods/team_trainer_{'1' * 32}/main/0.log")
    metrics = node.wait_for(lambda m: m.get(ALLOCATED, pod_uid="1" * 32))
    assert metrics.value(ALLOCATED, pod_uid="1" * 32) <= time.monotonic() - linked + 1
    assert metrics.value(ALLOCATED, pod_uid=None) >= waited


def test_allocated_and_used_time_have_the_same_labels(serve, kubelet):
    kubelet.start(TRAINER)
    node = serve("mi210", {"tenants": [{"pod": "team/trainer", "start": "1s", "log_delay": "1s"}]}, flags=kubelet.flags)
    node.wait_for(lambda m: m.sum("amdgpu_workload_sq_waves_total", pod="trainer") > 0)
    [tenant] = node.truth()["tenants"]
    labels = {"kind": "pod", "namespace": "team", "pod": "trainer", "container": "main", "pod_uid": tenant["pod_uid"]}
    metrics = node.wait_for(lambda m: {"gpu": FIRST_GPU, **labels} in [s.labels for s in m.select(ALLOCATED)])
    assert metrics.sum("amdgpu_workload_active_seconds_total", **labels) > 0


def test_a_finished_pod_that_is_still_listed_is_not_billed(serve, kubelet):
    node = serve("mi210", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    uids = {"running": "1" * 32, "finished": "2" * 32}
    (node.workspace.node / f"sysfs/fs/cgroup/kubepods/pod{uids['running']}").mkdir(parents=True)
    for name, uid in uids.items():
        link = node.workspace.node / f"container-logs/{name}_team_main-{uid * 2}.log"
        link.symlink_to(f"/var/log/pods/team_{name}_{uid}/main/0.log")
    kubelet.start(b"".join(pod(name, plugin_devices("amd.com/gpu", FIRST_GPU)) for name in uids))
    assert list(node.wait_for(lambda m: m.sum(ALLOCATED) > 1).sum_by(ALLOCATED, "pod")) == ["running"]


@pytest.mark.sanitize
def test_a_kubelet_that_is_absent_restarts_or_sends_six_megabytes(serve, kubelet):
    node = serve("mi210", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    assert ALLOCATED not in wait_for_reason(node, "no_socket")
    assert not [name for name in thread_names(node.pid) if "grpc" in name]

    kubelet.start(TRAINER)
    node.wait_for(lambda m: m.get(ALLOCATED, pod="trainer"))
    assert [name for name in thread_names(node.pid) if "grpc" in name]

    kubelet.stop()
    held = wait_for_reason(node, "unreachable").value(ALLOCATED, pod="trainer")
    node.wait_for(lambda m: m.value(ALLOCATED, pod="trainer") > held + 1, "the pod to keep its GPU meanwhile")

    pages = plugin_devices("example.com/memory", *(f"page-{number:035}" for number in range(1400)))
    crowd = b"".join(pod(f"neighbour-{number}", pages) for number in range(110))
    assert len(crowd) > 6 << 20
    kubelet.start(crowd + pod(b'last "\xff', plugin_devices("amd.com/gpu", FIRST_GPU)))
    before = node.wait_for(lambda m: m.get(ALLOCATED, pod='last "\ufffd'))
    after = node.wait_for(lambda m: m.sum(ALLOCATED) > before.sum(ALLOCATED) + 1)
    assert after.value(ALLOCATED, pod="trainer") == before.value(ALLOCATED, pod="trainer")
    assert after.reason("podresources") == "ok"


def test_a_kubelet_that_refuses_garbles_or_hangs(serve, kubelet):
    kubelet.start(mock_kubelet.REFUSE)
    node = serve("mi210", {}, flags=[*kubelet.flags, *NO_COUNTERS])
    wait_for_reason(node, "call_failed")
    kubelet.answer(mock_kubelet.HANG)
    wait_for_reason(node, "unreachable")
    kubelet.answer(TRAINER[:-3])
    assert ALLOCATED not in wait_for_reason(node, "call_failed")
    kubelet.answer(TRAINER)
    wait_for_reason(node, "ok")
