"""Emulated APUs beside a discrete GPU: memory in GTT, and power that includes the CPU."""

import json
import re

import pytest

APU, DISCRETE = "0000:03:00.0", "0000:07:00.0"
GIB = 2**30
JOULES = "amdgpu_workload_energy_joules_total"
FLAGS = ["--no-collector.counters", "--collector.kepler", "--collector.processes"]
SCENARIO = {"power_noise": 0, "tenants": [{"pod": "team/model", "gpu": 0, "vram": "4GiB", "watts": 20},
                                          {"pod": "team/other", "gpu": 1, "vram": "1GiB"}]}


@pytest.mark.parametrize("board, idle_watts, memory_hertz", [("780m", 5, 2.8e9), ("strix-halo", 9, 1e9)])
def test_memory_is_gtt_and_energy_says_that_it_includes_the_cpu(serve, board, idle_watts, memory_hertz):
    node = serve(f"{board},rx9070xt", SCENARIO, flags=FLAGS)
    package_watts = idle_watts + 20 + 10  # the last are the CPU's
    metrics = node.wait_for(lambda m: m.sum(JOULES, pod="model") > 0 and m.sum(JOULES, pod="other") > 0
                            and m.sum("amdgpu_power_watts", gpu=APU) == pytest.approx(package_watts, abs=1))

    assert metrics.sum_by("amdgpu_apu_info", "gpu") == {APU: 1}
    for family in ("amdgpu_workload_gtt_bytes", "amdgpu_process_gtt_bytes"):
        assert metrics.sum_by(family, "pod") == {"model": pytest.approx(4 * GIB, rel=0.05)}
    assert metrics.sum_by("amdgpu_workload_vram_bytes", "pod") == {"other": pytest.approx(GIB, rel=0.05)}
    assert metrics.value("amdgpu_gtt_used_bytes", gpu=APU) >= 4 * GIB > metrics.value("amdgpu_vram_total_bytes", gpu=APU)

    assert metrics.reason("gpu_metrics", gpu=APU) == "ok"
    assert metrics.value("amdgpu_clock_hertz", gpu=APU, clock="mclk") == memory_hertz
    assert metrics.sum_by("amdgpu_pcie_link_lanes", "gpu") == {DISCRETE: 16}
    parts = {"gfx": 20, "cpu": 12.7} if board == "strix-halo" else {}
    assert metrics.sum_by("amdgpu_part_power_watts", "part") == pytest.approx(parts, abs=1)

    for family in (JOULES, "amdgpu_energy_joules_total"):
        scopes = {(sample.labels["gpu"], sample.labels.get("includes_cpu")) for sample in metrics.select(family)}
        assert scopes == {(APU, "true"), (DISCRETE, None)}
    kepler = node.scrape("/metrics/kepler")
    assert kepler.sum_by("kepler_node_gpu_info", "gpu") == {"1": 1}
    assert kepler.sum_by("kepler_pod_gpu_joules_total", "pod_name").keys() == {"other"}
    assert len(kepler.select("kepler_container_gpu_joules_total")) == 1

    screen = node.run("top", "-d", "0.2").stdout
    assert screen.count("all watts include the CPU") == 1 and re.search(r"^0 +team/model\S* .* - +4\.\d +\S+ \w+$", screen, re.M)

    node.stop()

    def jobs(*args):
        return node.workspace.run("jobs", "--path.state", node.workspace.node / "state", *args).stdout.splitlines()

    records = {record.get("pod"): record for record in map(json.loads, jobs("--json"))}
    assert (records["model"]["includes_cpu"], records["other"]["includes_cpu"]) == (True, False)
    assert records["model"]["peak_gtt_bytes"] >= 4 * GIB and records["model"]["peak_vram_bytes"] is None
    assert {"model" in line for line in jobs() if "includes the CPU" in line and "team/" in line} == {True}
    assert any(line.endswith("team (energy includes the CPU)") for line in jobs("--by", "namespace"))
