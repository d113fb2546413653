"""Energy for each pod, and its Kepler view. With -s, this prints the table of docs/energy.md."""

from typing import NamedTuple

import pytest
from harness import check_with_promtool, wait_until

ENERGY = "amdgpu_energy_joules_total"
SHARES = "amdgpu_workload_energy_joules_total"

# From Kepler's metric reference.
GPU = {"gpu", "gpu_uuid", "gpu_name", "vendor", "node_name"}
POD = {"pod_id", "pod_name", "pod_namespace", "state", "node_name"}
CONTAINER = {"container_id", "container_name", "runtime", "state", "pod_id", "node_name"}
PREFIXES = {"node_gpu": GPU, "node_gpu_active": GPU, "node_gpu_idle": GPU, "pod_gpu": POD, "container_gpu": CONTAINER}
KEPLER = {f"kepler_{stem}_{unit}": labels for stem, labels in PREFIXES.items() for unit in ["watts", "joules_total"]}
KEPLER["kepler_node_gpu_info"] = GPU


def assert_sums_agree(metrics):
    assert metrics.sum_by(SHARES, "gpu") == pytest.approx(metrics.sum_by(ENERGY, "gpu"), abs=1e-4)


@pytest.mark.sanitize
def test_shares_add_up_in_every_scrape_and_keplers_view_agrees(serve):
    work = {"start": "0s", "bursts": {"count": 4, "busy": "700ms", "idle": "300ms"}, "watts": 60}
    tenants = [
        {"pod": "team/trainer", "gpu": [0, 2], **work},
        {"pod": "team/trainer", "container": "sidecar", "gpu": 3, **work},
        {"pod": "team/short", "gpu": 0, "exit": True, **work},
        {"service": "render", "gpu": 0, **work},
    ]
    flags = ["--collector.kepler", "--node.name", "node-1"]
    node = serve("rx9070xt,mi300x-cpx", {"clock": "manual", "tenants": tenants}, flags=flags)
    node.wait_for(lambda m: len(m.select("amdgpu_idle_power_watts")) == 2)
    node.ctl("go")

    def settled(metrics):
        if metrics.value("wavemeter_workloads_waiting_for_name") == 0 and all(metrics.sum_by(ENERGY, "gpu").values()):
            assert_sums_agree(metrics)
        return len([share for share in metrics.select(SHARES, share="active", kind="pod") if share.value > 0]) == 4

    node.wait_for(settled)
    node.ctl("wait")
    kepler = node.wait_for(lambda m: m.sum("kepler_node_gpu_active_watts") == 0, path="/metrics/kepler")
    metrics = node.scrape()
    assert_sums_agree(metrics)
    assert metrics.sum_by("amdgpu_energy_source_info", "source") == {"power": 1, "accumulator": 1}
    assert metrics.sum(SHARES, pod="trainer", share="idle") > 0
    assert metrics.sum(SHARES, kind="unattributed", share="idle") > 0
    assert not any(name.startswith("kepler_") for name in metrics.names)

    check_with_promtool(node.get("/metrics/kepler").text)
    assert kepler.names == KEPLER.keys()
    for name, labels in KEPLER.items():
        assert all(sample.labels.keys() == labels for sample in kepler.select(name)), name
        assert kepler.select(name) == kepler.select(name, node_name="node-1")
    assert kepler.sum_by("kepler_node_gpu_info", "gpu", vendor="amd") == {"0": 1, "1": 1}
    parts = kepler.sum("kepler_node_gpu_active_joules_total") + kepler.sum("kepler_node_gpu_idle_joules_total")
    assert kepler.sum("kepler_node_gpu_joules_total") == pytest.approx(parts)
    pods = metrics.sum_by(SHARES, ("namespace", "pod", "pod_uid"), kind="pod", share="active")
    by_pod = kepler.sum_by("kepler_pod_gpu_joules_total", ("pod_namespace", "pod_name", "pod_id"), state="running")
    assert by_pod == pytest.approx(pods)
    containers = kepler.sum_by("kepler_container_gpu_joules_total", ("pod_id", "container_name", "container_id"))
    true_containers = [tenant for tenant in node.truth()["tenants"] if tenant["kind"] == "pod"]
    assert containers.keys() == {(t["pod_uid"], t["container"], t["container_id"]) for t in true_containers}
    assert sum(containers.values()) == pytest.approx(sum(pods.values()))


class Row(NamedTuple):
    title: str
    tenants: list
    limit: float
    board: str = "rx9070xt"


def pod(name, start, turn, pause, **more):
    """Milliseconds. It begins after 10 s of idle, and goes on for a minute."""
    bursts = {"count": 60_000 // (turn + pause), "busy": f"{turn}ms", "idle": f"{pause}ms"}
    return {"pod": f"team/{name}", "start": f"{10_000 + start}ms", "bursts": bursts, **more}


def pair(turn, offset, light_waves, heavy=None, light=None):
    return [
        pod("heavy", 0, turn, turn, watts=200, rates={"sq_waves": 4e6}, **heavy or {}),
        pod("light", offset, turn, turn, watts=50, rates={"sq_waves": light_waves}, **light or {}),
    ]


APART = {"heavy": {"partition": 0}, "light": {"partition": 5}}
WITH_COUNTERS = [
    Row("5 s turns", pair(5000, 5000, 1e6), 0.1),
    Row("5 s turns, equal counter rates", pair(5000, 5000, 4e6), 0.1),
    Row("400 ms turns", pair(400, 400, 1e6), 0.3),
    Row("400 ms turns, equal counter rates", pair(400, 400, 4e6), 0.3),
    Row("Two partitions that overlap by half", pair(5000, 2500, 1e6, **APART), 0.1, "mi300x-cpx"),
    Row("The same, equal counter rates", pair(5000, 2500, 4e6, **APART), 0.1, "mi300x-cpx"),
]
WITHOUT_COUNTERS = [Row("5 s turns, counters off", pair(5000, 5000, 1e6), 0.1)]

PLANTED = {"sq_waves": 5e-5, "gl2c_miss": 2e-6}
MIXES = [(4e6, 1e6), (5e5, 6e7), (5e5, 5e6)]
PLANTED_ROWS = [
    Row(
        "Three pods whose power follows two events",
        [pod(f"mix{i}", 4000 * i, 4000, 8000, rates=dict(zip(PLANTED, rates))) for i, rates in enumerate(MIXES)],
        0.1,
    )
]


def start(serve, rows, scenario=None, **options):
    tenants = [{**t, "gpu": gpu, "pod": f"{t['pod']}-{gpu}"} for gpu, row in enumerate(rows) for t in row.tenants]
    boards = ",".join(row.board for row in rows)
    return serve(boards, {"clock": "manual", "tenants": tenants, **(scenario or {})}, **options)


def final_scrape(node):
    """Once the step that holds the last work has been published."""
    wait_until(lambda: all(tenant["done"] for tenant in node.truth()["tenants"]), timeout=180, interval=0.5)
    for _ in range(2):
        before = node.scrape().sum_by(ENERGY, "gpu")
        metrics = node.wait_for(lambda m: all(joules > before[gpu] for gpu, joules in m.sum_by(ENERGY, "gpu").items()))
    return metrics


@pytest.mark.slow
def test_pods_get_their_true_active_energy_and_planted_coefficients_are_recovered(serve):
    planted = start(serve, PLANTED_ROWS, {"joules_per_event": PLANTED}, config={"counters": {"events": list(PLANTED)}})
    runs = [
        (WITH_COUNTERS, start(serve, WITH_COUNTERS)),
        (WITHOUT_COUNTERS, start(serve, WITHOUT_COUNTERS, flags=["--no-collector.counters"])),
        (PLANTED_ROWS, planted),
    ]
    for _, node in runs:
        node.ctl("go")

    missed = []
    for rows, node in runs:
        metrics, truth = final_scrape(node), node.truth()
        assert_sums_agree(metrics)
        for gpu, (row, board) in enumerate(zip(rows, truth["boards"])):
            tenants = [tenant for tenant in truth["tenants"] if tenant["pod"].endswith(f"-{gpu}")]
            assert len(tenants) == len(row.tenants)
            errors = [metrics.sum(SHARES, pod=t["pod"], share="active") / t["active_joules"] - 1 for t in tenants]
            [model] = metrics.select("amdgpu_power_model_info", gpu=board["gpu"])
            print(f"| {row.title} | `{model.labels['method']}` | {' | '.join(f'{error:+.1%}' for error in errors)} |")
            missed += [(row.title, error) for error in errors if abs(error) > row.limit]
    assert not missed

    metrics = planted.scrape()
    found = {event: metrics.value("amdgpu_power_model_coefficient_joules", term=event) for event in PLANTED}
    print({event: f"{found[event] / PLANTED[event] - 1:+.1%}" for event in PLANTED})
    assert found == pytest.approx(PLANTED, rel=0.1)
    assert metrics.value("amdgpu_power_model_error_ratio") < 0.1
    assert metrics.value("amdgpu_idle_power_watts") == pytest.approx(20, abs=3)
    assert runs[1][1].scrape().get("amdgpu_power_model_info", method="busy_time", reason="no_counters") == 1
