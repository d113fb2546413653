"""/metrics/dme, in a real Prometheus beside the native metrics."""

import contextlib
import re

import pytest
from billing import slurm_hook
from harness import ROOT, Exporter, Prometheus, Workspace, wait_until
from mock_kubelet import Kubelet, plugin_devices, pod

MI300, MI210, CPX = "0000:03:00.0", "0000:07:00.0", "0000:0b:00.0"
BOTH = [MI300, MI210]
IDS = {MI300: "0", MI210: "1"}
# What AMD's dashboards select on.
LABELS = {"hostname", "gpu_id", "gpu_uuid", "card_model", "gpu_partition_id", "cluster_name", "pod"}


def rule(name, factor=1):
    return f"{factor} * gpu:amdgpu_{name}:rate5m"


# All that those dashboards use but gpu_nodes_total: the boards that have it, and the same from the native metrics.
FAMILIES = {
    "gpu_health": (BOTH, "amdgpu_healthy"),
    "gpu_package_power": ([MI300], "amdgpu_power_watts"),
    "gpu_average_package_power": ([MI210], "amdgpu_power_watts"),
    "gpu_energy_consumed": (BOTH, "1e6 * amdgpu_energy_joules_total"),
    "gpu_gfx_activity": (BOTH, "100 * amdgpu_busy_ratio"),
    "gpu_gfx_busy_instantaneous": (BOTH, rule("gpu_busy", 100)),
    "gpu_total_vram": (BOTH, "amdgpu_vram_total_bytes / 2^20"),
    "gpu_used_vram": (BOTH, "amdgpu_vram_used_bytes / 2^20"),
    "gpu_ecc_correct_total": (BOTH, 'sum by (gpu) (amdgpu_ecc_errors_total{severity="correctable"})'),
    "gpu_ecc_uncorrect_total": (BOTH, 'sum by (gpu) (amdgpu_ecc_errors_total{severity="uncorrectable"})'),
    "gpu_edge_temperature": ([MI210], 'amdgpu_temperature_celsius{sensor="edge"}'),
    "gpu_junction_temperature": (BOTH, 'amdgpu_temperature_celsius{sensor="junction"}'),
    "gpu_memory_temperature": (BOTH, 'amdgpu_temperature_celsius{sensor="mem"}'),
    "gpu_hbm_temperature": ([MI210], 'amdgpu_part_temperature_celsius{part=~"hbm.*"}'),
    "pcie_bandwidth": ([MI300], "amdgpu_pcie_bytes_per_second * 8 / 1e6"),
    "pcie_max_speed": (BOTH, "amdgpu_pcie_link_max_transfers_per_second / 1e9"),
    "pcie_replay_count": (BOTH, "amdgpu_pcie_replays_total"),
    "pcie_replay_rollover_count": ([MI300], "amdgpu_pcie_replay_rollovers_total"),
    "pcie_recovery_count": ([MI300], "amdgpu_pcie_recoveries_total"),
    "pcie_nack_sent_count": ([MI300], 'amdgpu_pcie_naks_total{direction="sent"}'),
    "pcie_nack_received_count": ([MI300], 'amdgpu_pcie_naks_total{direction="received"}'),
    "gpu_prof_gui_util_percent": (BOTH, rule("gpu_busy", 100)),
    "gpu_prof_sm_active": (BOTH, rule("valu_busy", 100)),
    "gpu_prof_simd_utilization": (BOTH, rule("cu_busy")),
    "gpu_prof_occupancy_per_cu": (BOTH, rule("occupancy", 32)),
    "gpu_prof_occupancy_per_active_cu": (BOTH, "4 * gpu:amdgpu_sq_wave_cycles_events:rate5m / gpu:amdgpu_sq_busy_cu_cycles_events:rate5m"),
    "gpu_prof_tensor_active_percent": (BOTH, rule("mfma_busy", 100)),
}
OTHERS = {
    "gpu_power_usage": (BOTH, "amdgpu_power_watts"),
    "gpu_umc_activity": (BOTH, "100 * amdgpu_memory_busy_ratio"),
    "gpu_free_vram": (BOTH, "(amdgpu_vram_total_bytes - amdgpu_vram_used_bytes) / 2^20"),
    "gpu_ecc_uncorrect_umc": (BOTH, 'amdgpu_ecc_errors_total{block="umc", severity="uncorrectable"}'),
    'gpu_clock{clock_type="system"}': (BOTH, 'amdgpu_clock_hertz{clock="sclk"} / 1e6'),
    "pcie_speed": (BOTH, "amdgpu_pcie_link_transfers_per_second / 1e9"),
    "gpu_prof_occupancy_percent": (BOTH, rule("occupancy", 100)),
    "gpu_prof_sq_waves": (BOTH, "gpu:amdgpu_sq_waves_events:rate5m / 1e3"),
}


@pytest.fixture(scope="module")
def fleet():
    tenants = [{"pod": "team/trainer", "gpu": 0, "watts": 300, "vram": "3GiB"}, {"pod": "team/server", "gpu": 1},
               {"slurm": 42, "gpu": 5}]
    with contextlib.ExitStack() as running:
        workspace = running.enter_context(Workspace())
        kubelet = Kubelet(workspace)
        running.callback(kubelet.stop)
        kubelet.start(pod("trainer", plugin_devices("amd.com/gpu", MI300)) + pod("idler", plugin_devices("amd.com/gpu", CPX)))
        slurm_hook(workspace, "prolog", 42, user="bob", account="physics", partition="gpu")
        flags = ["--collector.dme", "--dme.prefix=amd_", "--dme.cluster-name=east", "--node.name=n1", *kubelet.flags]
        node = running.enter_context(Exporter("mi300x,mi210,mi300x-cpx", {"tenants": tenants}, flags=flags, workspace=workspace))
        node.ctl("fault", "ecc", 1)
        rules = [workspace.write(name, (ROOT / "charts/wavemeter/rules" / name).read_text().replace("[5m]", "[10s]"))
                 for name in ["counters.yaml", "usage.yaml"]]
        job = {"job_name": "wavemeter-dme", "metrics_path": "/metrics/dme", "static_configs": [{"targets": [node.address]}]}
        yield node, running.enter_context(Prometheus(node, interval="2s", jobs=[job], rule_files=rules))


def test_each_family_has_the_dashboards_labels_and_the_native_value(fleet):
    _, server = fleet
    server.wait_for('amd_gpu_ecc_uncorrect_total{gpu_id="1"} == 2')
    assert len(FAMILIES) + 1 == 28
    (nodes,) = server.query('amd_gpu_nodes_total{hostname="n1", cluster_name="east"}')
    assert nodes.value == len(server.query("amdgpu_info")) == 10

    for name, (boards, native) in (FAMILIES | OTHERS).items():
        def agrees():
            ours = [sample for sample in server.query(f"amd_{name}") if sample.labels["gpu_id"] in IDS.values()]
            found = {sample.labels["gpu_id"]: sample.value for sample in ours if LABELS <= sample.labels.keys()}
            highest = {gpu_id: max(s.value for s in ours if s.labels["gpu_id"] == gpu_id) for gpu_id in found}
            wanted = {IDS[s.labels["gpu"]]: s.value for s in server.query(f"max by (gpu) ({native})") if s.labels["gpu"] in boards}
            # Rates span other seconds, and the two scrapes are not taken at once.
            return len(wanted) == len(boards) and highest == pytest.approx(wanted, rel=0.005 if "rate5m" in native else 1e-9)

        wait_until(agrees, f"{name} to equal {native}")


def test_a_device_has_one_owner_and_only_the_first_partition_has_the_socket(fleet):
    node, _ = fleet
    owners = {("0", "trainer", None, None), ("1", "server", None, None), ("2", "idler", None, None), ("5", None, "42", "bob")}
    owners |= {(gpu_id, None, None, None) for gpu_id in "346789"}
    metrics = node.wait_for(lambda m: set(m.sum_by("amd_gpu_health", ["gpu_id", "pod", "job_id", "job_user"])) == owners
                            and m.sum("amd_gpu_gfx_busy_instantaneous", gpu_id=5) > 95, path="/metrics/dme")
    assert metrics.sum("amd_gpu_gfx_busy_instantaneous", gpu_id=4) == 0
    assert len(metrics.select("amd_gpu_gfx_busy_instantaneous", gpu_id=0)) == 8
    assert set(metrics.sum_by("amd_gpu_package_power", ["gpu_id", "gpu_partition_id", "gpu_compute_partition_type"])) == {
        ("0", "0", "spx"), ("2", "0", "cpx")}
    assert len(metrics.sum_by("amd_gpu_health", "gpu_uuid")) == 10

    (first,) = metrics.select("amd_gpu_health", gpu_id=0)
    (info,) = node.scrape().select("amdgpu_info", gpu=MI300)
    assert (info.labels["unique_id"], info.labels["uuid"]) == ("e3d100005eed0000", "e3ff74a1-0000-1000-80d1-00005eed0000")
    assert (first.labels["gpu_uuid"], first.labels["card_model"]) == (info.labels["uuid"], "102-G30211-00")
    assert all(first.labels[name] == info.labels[name] for name in ["serial_number", "vbios_version", "driver_version"])


def test_the_documented_autoscaler_sees_its_pods_use(fleet):
    (query,) = re.findall(r"query: (.*)", (ROOT / "docs/from-amd-exporter.md").read_text())
    fleet[1].wait_for(f"abs(({query.replace('server-.*', 'server').replace('[1m]', '[10s]')}) - 1) < 0.1")


def test_it_is_served_only_when_asked_for_and_has_no_prefix_by_default(serve):
    assert "--collector.dme" in serve().get("/metrics/dme").text
    assert serve(flags=["--collector.dme"]).scrape("/metrics/dme").names == {"gpu_nodes_total"}
