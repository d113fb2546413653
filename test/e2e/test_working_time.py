"""Who is billed for a GPU's time where its queues mislead, are older than the exporter, or go unseen."""

import os
import signal

import pytest
from accuracy import ACTIVE, ENERGY, judge, scrape_after
from harness import wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")

WAVES = "amdgpu_workload_sq_waves_total"
WINDOWS = "wavemeter_packet_windows_total"
IDLE = {"pod": "team/idle", "bursts": {"count": 0}}


def finish(node):
    node.ctl("wait")
    return node.truth()


def test_an_older_service_on_a_board_with_stuck_counters_has_its_time_and_its_joules(serve):
    service = {"service": "ollama", "queue": "before", "start": "3s", "bursts": {"count": 1, "busy": "5s"}, "watts": 200}
    node = serve("rx9070xt", {"clock": "counting", "stuck_counters": True, "tenants": [service]})
    finish(node)
    metrics = node.wait_for(lambda m: m.sum(ENERGY, kind="service", share="active") == pytest.approx(1000, rel=0.1))
    assert metrics.sum(ACTIVE, kind="service") == pytest.approx(5, rel=0.1)


@pytest.mark.core
def test_an_idle_older_pod_is_not_active_where_no_shader_is_counted_nor_during_a_pause(serve):
    node = serve("mi210", {"profiler_ioctl": "none", "tenants": [{**IDLE, "queue": "before"}]})
    node.wait_for(lambda m: m.sum("amdgpu_event_seconds_total", event="grbm_count") > 2 and m.select(ACTIVE, pod="idle"))
    node.run("pause")
    reads = node.scrape().sum("wavemeter_activity_index_reads_total")
    metrics = node.wait_for(lambda m: m.sum("wavemeter_activity_index_reads_total") > reads + 40)
    assert metrics.sum(ACTIVE, pod="idle") == 0
    assert metrics.sum_by("wavemeter_activity_queues", "state") == {"known": 2, "opaque": 0, "unplaced": 0}


@pytest.mark.slow
@pytest.mark.parametrize("rocr", ["system", "experimental"])
def test_the_queues_of_the_oldest_and_the_newest_rocr_are_found_and_read(serve, rocr):
    tenants = [{"pod": f"team/{name}", "queue": "before", "start": "500ms", "bursts": {"count": 1, "busy": "1s"},
                "kernels": [{"name": "gemm", "packet": "3ms", "rates": {"sq_waves": rate}}]}
               for name, rate in (("heavy", 1e7), ("light", 1e6))]
    node = serve("mi210", {"clock": "counting", "tenants": tenants}, rocr=rocr)
    truth = finish(node)
    assert judge(scrape_after(node, 1), truth, truth["devices"][0], "sq_waves").wrong < 0.02
    assert truth["tenants"][0]["kernels"]["gemm"]["dispatches"] == 334


@pytest.mark.parametrize("flags", [[], ["--no-collector.counters"]], ids=["counted", "uncounted"])
def test_a_job_that_ran_while_the_daemon_was_stopped_is_not_billed_to_its_idle_neighbour(serve, flags):
    node = serve("mi210", {"tenants": [IDLE]}, flags=flags)
    node.wait_for(lambda m: m.select(ACTIVE, pod="idle"))
    node.signal(signal.SIGSTOP)
    try:
        node.ctl("add", {"pod": "team/brief", "bursts": {"count": 1, "busy": "1500ms"}, "exit": True})
        truth = finish(node)
    finally:
        node.signal(signal.SIGCONT)
    metrics = node.wait_for(lambda m: m.sum(ACTIVE, kind="unattributed") > 1)
    assert metrics.sum(ACTIVE, pod="idle") == metrics.sum(WAVES, pod="idle") == 0
    assert metrics.sum(WAVES, kind="unattributed") == (0 if flags else truth["tenants"][1]["totals"]["sq_waves"])


def test_short_kernels_far_apart_are_little_time_alone_and_beside_others(serve):
    sparse = {"start": "500ms", "bursts": {"count": 400, "busy": "50us", "idle": "9950us"}}
    tenants = [{"pod": "team/alone", **sparse}, {"pod": "team/shared", "gpu": 1, **sparse}, {**IDLE, "gpu": 1}]
    node = serve("rx9070xt,mi300x", {"clock": "counting", "tenants": tenants})
    finish(node)
    metrics = scrape_after(node, 1)
    assert metrics.sum_by(ACTIVE, "pod", kind="pod") == pytest.approx({"alone": 0.02, "shared": 0.02, "idle": 0}, rel=0.1)


@pytest.mark.sanitize
def test_the_default_scenario_is_split_as_it_ran(serve):
    node = serve("rx9070xt")
    first = node.wait_for(lambda m: m.sum(WAVES, pod="server") > 0)
    before = node.truth()["tenants"]
    last = scrape_after(node, 6)
    true = [now["totals"]["sq_waves"] - then["totals"]["sq_waves"] for then, now in zip(before, node.truth()["tenants"])]
    server, all_waves = (last.sum(WAVES, **who) - first.sum(WAVES, **who) for who in ({"pod": "server"}, {}))
    assert server / all_waves == pytest.approx(true[1] / sum(true), abs=0.025)
    assert last.sum(ACTIVE, method="packets") > 0


def test_kernels_of_microseconds_and_of_seconds_share_a_gpu(serve):
    def pod(name, packet, waves):
        return {"pod": f"team/{name}", "start": "500ms", "bursts": {"count": 1, "busy": "3s"}, "packet": packet,
                "rates": {"sq_waves": waves}}

    node = serve("mi210", {"clock": "counting", "tenants": [pod("quick", "5us", 2e6), pod("slow", "1500ms", 2e7)]})
    truth = finish(node)
    outcome = judge(scrape_after(node, 1), truth, truth["devices"][0], "sq_waves")
    assert truth["tenants"][0]["packets"] == 600_000
    assert outcome.wrong < 0.01 or outcome.covered


@pytest.mark.parametrize(("factor", "verdict"), [(0.2, "unexplained"), (5, "overstated")])
def test_packets_that_lie_make_windows_fall_back_visibly(serve, factor, verdict):
    tenants = [{"pod": "team/liar", "packet": "3ms", "overstated": factor}, {"pod": "team/honest", "packet": "3ms"}]
    node = serve("mi210", {"clock": "counting", "tenants": tenants})
    first = node.wait_for(lambda m: m.sum(WINDOWS, result=verdict) > 10)
    last = node.wait_for(lambda m: m.sum(WINDOWS, result=verdict) > first.sum(WINDOWS, result=verdict) + 10)

    def growth(family, **labels):
        return last.sum(family, pod="honest", **labels) - first.sum(family, pod="honest", **labels)

    assert growth(ACTIVE, method="estimated") > 0 == growth(ACTIVE, method="packets")
    assert growth("amdgpu_workload_uncertain_sq_waves_total") == growth(WAVES) > 0


def test_neighbours_slow_each_other_and_spoil_each_others_hits(boot):
    def pod(name, gpu):
        return {"pod": f"team/{name}", "gpu": gpu, "start": "1s", "bursts": {"count": 10, "busy": "100ms"},
                "load": {"steps": [1, 0.5], "each": "100ms"}, "packet": "10ms"}

    node = boot("mi210:2", tenants=[pod("alone", 0), pod("left", 1), pod("right", 1)])
    wait_until(lambda: all(tenant["done"] for tenant in node.truth()["tenants"]))
    alone, crowded, _ = node.truth()["tenants"]
    assert alone["totals"]["sq_waves"] == crowded["totals"]["sq_waves"] == 0.75 * 2e6
    assert alone["busy_seconds"] == 1 < 1.05 < crowded["busy_seconds"]
    hits, misses = (crowded["totals"][event] - alone["totals"][event] for event in ("gl2c_hit", "gl2c_miss"))
    assert misses == pytest.approx(-hits) and misses > 0.05 * alone["totals"]["gl2c_miss"]
