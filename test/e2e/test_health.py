"""Sick and slow GPUs: from the emulator's fault to the metric, doctor and the alert in a real Prometheus."""

import json
import re

from harness import ROOT, wait_until

RULES = ROOT / "charts/wavemeter/rules"
# The fault, the reason and the alert. Each goes to the GPU of its number.
FAULTS = [
    ("throttle", "throttling", "AmdGpuThermalThrottling"),
    ("ecc", "uncorrectable_ecc", "AmdGpuUncorrectableErrors"),
    ("bad-pages", "retired_pages", "AmdGpuBadPages"),
    ("pcie", "pcie_degraded", "AmdGpuPcieLinkDegraded"),
    ("xgmi", "xgmi_link_down", "AmdGpuXgmiLinkDown"),
    ("reset", "reset", "AmdGpuReset"),
    ("vanish", "gone", "AmdGpuMissing"),
]


def hurried(workspace, name):
    """test/rules has them at their own pace."""
    return workspace.write(name, re.sub(r"for: \d+m", "for: 2s", (RULES / name).read_text().replace("[5m]", "[8s]")))


def test_a_healthy_node_is_quiet_and_each_fault_has_its_reason_and_its_alert(serve, prometheus, workspace):
    scenario = {"mi300_metrics": "1.7", "tenants": [{"pod": "team/job", "gpu": "all"}]}
    node = serve("mi300x:8", scenario, flags=["--counters.events=minimal", "--counters.dimensions=none",
                                              "--workloads.dimensions=none", "--collector.dme"])
    server = prometheus(node, rule_files=[hurried(workspace, "usage.yaml"), hurried(workspace, "alerts.yaml")])
    gpus = [board["gpu"] for board in node.truth()["boards"]]

    def alerts(matchers):
        return {(alert.labels["alertname"], alert.labels["gpu"]) for alert in server.query(f"ALERTS{{{matchers}}}")}

    def reasons(metrics):
        return set(metrics.sum_by("amdgpu_health_info", ["gpu", "reason"]))

    server.wait_for('count(workload:amdgpu_pace_of_peers:ratio > 0.95) == 3 * 8 and count(workload:amdgpu_active:rate5m > 0.9) == 8'
                    ' unless on () ALERTS{alertname=~"AmdGpu.*"}')
    assert server.query("min_over_time(amdgpu_healthy[1h]) == 0") == []
    assert reasons(node.scrape()) == {(gpu, "ok") for gpu in gpus}

    node.ctl("fault", "slow", 7)
    wait_until(lambda: alerts('alertname=~"AmdGpu.*", alertstate="firing"') == {("AmdGpuStraggler", gpus[7])}, "the straggler")
    assert len(server.query("workload:amdgpu_active:rate5m > 0.8")) == 8

    for number, (fault, _, _) in enumerate(FAULTS):
        node.ctl("fault", fault, number)
    sick = {(gpu, reason) for gpu, (_, reason, _) in zip(gpus, FAULTS)}
    metrics = node.wait_for(lambda m: reasons(m) == sick | {(gpus[7], "ok")}, timeout=120)
    assert metrics.sum_by("amdgpu_healthy", "gpu") == dict(zip(gpus, [0] * 7 + [1]))
    assert node.scrape("/metrics/dme").sum_by("gpu_health", "gpu_id") == dict(zip("01234567", [0] * 7 + [1]))
    expected = {(alert, gpu) for gpu, (_, _, alert) in zip(gpus, FAULTS)}
    wait_until(lambda: alerts('alertname=~"AmdGpu.*", alertname!="AmdGpuStraggler", alertstate="firing"') == expected, "alerts")

    runbook = (ROOT / "docs/runbook.md").read_text()
    report = json.loads(node.run("doctor", "--json", status=1).stdout)
    findings = [check for check in report["checks"] if check["check"] == "health" and check["verdict"] != "ok"]
    assert {(check["gpu"], check["reason"]) for check in findings} == sick
    assert all(check["remedy"] and check["remedy"] in runbook for check in findings)

    mended = [1, 2, 3, 4, 6]
    for number in mended:
        node.ctl("clear", FAULTS[number][0], number)
    node.wait_for(lambda m: all(m.get("amdgpu_healthy", gpu=gpus[number]) == 1 for number in mended))
