"""Bills under bursts, long windows, blocked sensors, repartitioning and a shortage of descriptors."""

import resource
import socket
import time
from pathlib import Path

import pytest
from billing import FEW_EVENTS, JOULES, WAVES

ENERGY = "amdgpu_energy_joules_total"
UNMEASURED = "amdgpu_energy_unmeasured_seconds_total"


def settled(node):
    """Once the step that holds the last work has been published."""
    node.ctl("wait", timeout=300)
    for _ in range(2):
        before = node.scrape().sum_by(ENERGY, "gpu")
        metrics = node.wait_for(lambda m: all(joules > before[gpu] for gpu, joules in m.sum_by(ENERGY, "gpu").items()))
    return metrics


@pytest.mark.slow
@pytest.mark.parametrize(("board", "idle", "watts", "limit"), [("mi300x", 130, 500, 0.02), ("rx9070xt", 20, 250, 0.05)])
def test_a_sockets_energy_holds_for_bursts_of_every_period(serve, board, idle, watts, limit):
    """With idle power given, the error in active energy is all of the socket's, over a smaller whole. -s prints it."""
    periods = [50, 940, 1000, 5000]
    tenants = [{"pod": f"team/p{period}", "gpu": gpu, "watts": watts, "start": "1s",
                "bursts": {"count": 30_000 // period, "busy": f"{period // 2}ms", "idle": f"{period // 2}ms"}}
               for gpu, period in enumerate(periods)]
    config = {**FEW_EVENTS, "energy": {"idle_watts": idle}}
    node = serve(f"{board}:{len(periods)}", {"clock": "counting", "tenants": tenants}, config=config)
    metrics, truth = settled(node), node.truth()
    errors = [metrics.sum(JOULES, gpu=each["gpu"], share="active") / each["active_joules"] - 1 for each in truth["boards"]]
    print(board, {period: f"{error:+.1%}" for period, error in zip(periods, errors)})
    assert max(map(abs, errors)) < limit


@pytest.mark.slow
def test_a_window_of_many_seconds_loses_no_active_energy(serve):
    tenant = {"pod": "team/trainer", "watts": 200, "start": "1s", "bursts": {"count": 1, "busy": "14s"}}
    config = {"counters": {"events": ["sq_waves"], "window": "15s"}, "energy": {"idle_watts": 42}}
    node = serve("mi210", {"clock": "counting", "tenants": [tenant]}, config=config)
    metrics = node.wait_for(lambda m: m.sum(JOULES, pod="trainer", share="active") > 0.98 * 14 * 200, timeout=90)
    assert metrics.value("wavemeter_counters_window_seconds") > 10
    assert metrics.sum(JOULES, share="active") < 1.02 * 14 * 200


def test_work_while_the_sensors_are_blocked_is_counted_or_declared(serve):
    counted, declared = "0000:03:00.0", "0000:07:00.0"
    node = serve("mi210,rx9070xt", {}, config={**FEW_EVENTS, "energy": {"idle_watts": 42}})
    node.wait_for(lambda m: m.sum(ENERGY, gpu=counted) > 0)
    for gpu in (0, 1):
        node.ctl("fault", "sysfs-block", gpu)
    node.wait_for(lambda m: m.reason("sensors", gpu=counted) == m.reason("sensors", gpu=declared) == "blocked")
    node.ctl("add", {"pod": "team/trainer", "gpu": "all", "watts": 200, "bursts": {"count": 1, "busy": "4s"}})
    node.ctl("wait")
    for gpu in (0, 1):
        node.ctl("clear", "sysfs-block", gpu)
    metrics = settled(node)
    assert metrics.sum(JOULES, gpu=counted, pod="trainer", share="active") == pytest.approx(800, rel=0.02)
    assert metrics.value(UNMEASURED, gpu=counted) == 0
    assert metrics.value(UNMEASURED, gpu=declared) >= 6


def test_finished_pods_keep_their_series_when_their_gpu_is_repartitioned(serve):
    tenant = {"pod": "team/brief", "start": "1s", "bursts": {"count": 1, "busy": "1s"}, "exit": True}
    node = serve("mi300x", {"clock": "counting", "tenants": [tenant]}, config=FEW_EVENTS)
    node.ctl("wait")
    node.run("pause")
    before = node.scrape()
    node.ctl("repartition", 0, "cpx")
    node.run("resume")
    after = node.wait_for(lambda m: len(m.sum_by("amdgpu_sq_waves_total", "partition")) == 8)
    assert after.sum(WAVES, pod="brief", partition=None) == before.sum(WAVES, pod="brief") > 0
    assert after.sum(JOULES, pod="brief", share="active") > 0
    assert after.sum(JOULES) == pytest.approx(after.sum(ENERGY))


def test_out_of_descriptors_it_names_the_cause_rests_and_recovers(serve):
    def time_on_cpu(pid):
        return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9

    node = serve("mi210", {"tenants": [{"pod": "team/trainer"}]}, config=FEW_EVENTS)
    before = node.wait_for(lambda m: m.sum(WAVES, pod="trainer") > 0)
    limit = resource.prlimit(node.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(node.pid, resource.RLIMIT_NOFILE, (3, limit[1]))
    host, _, port = node.address.rpartition(":")
    with socket.create_connection((host, int(port))):
        began, used = time.monotonic(), time_on_cpu(node.pid)
        node.wait_for_log("devices: out_of_descriptors.*Too many open files")
        time.sleep(2)
        assert time_on_cpu(node.pid) - used < 0.1 * (time.monotonic() - began)
    resource.prlimit(node.pid, resource.RLIMIT_NOFILE, limit)
    after = node.wait_for(lambda m: m.reason("devices") == "ok")
    assert after.sum(WAVES, pod="trainer") > before.sum(WAVES, pod="trainer")
    assert "no_gpu" not in node.log
