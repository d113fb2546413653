"""Each workload's figures in a real Prometheus and in the commands, against what four emulated tenants truly do, and each board's peaks."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from bottlenecks import BOARDS, MI300X_PEAKS, TENANTS, per_second, scenario_entry, start_node, tenant_in, true_figures
from harness import ROOT, Exporter, Prometheus

RULES = ROOT / "charts/wavemeter/rules/counters.yaml"
SCRAPES = 22
FIGURE = "workload:amdgpu_(.+):rate5m"
# AMD's data sheets. Operations are those of the matrix units, without sparsity. The MI355X's "8 TB/s" are 8,192
# bits at 8 Gb/s.
BYTES_PER_SECOND = {"mi355x": 8192e9, "mi300x": 5.325e12, "mi210": 1638.4e9, "mi100": 1228.8e9, "mi50": 1024e9, "vega64": 483.8e9,
                    "rx9070xt": 640e9, "rx7900xtx": 960e9, "rx6900xt": 512e9, "strix-halo": 256e9}
OPERATIONS_PER_SECOND = {
    "mi355x": {"f64": 78.6e12, "f32": 157.3e12, "f16": 2516.6e12, "bf16": 2516.6e12, "f8": 5033.2e12, "i8": 5033.2e12},
    "mi300x": MI300X_PEAKS,
    "mi210": {"f64": 45.3e12, "f32": 45.3e12, "f16": 181e12, "bf16": 181e12, "i8": 181e12},
}


@dataclass
class Measured:
    """A node that still runs, and what its truth and Prometheus said of the same seconds."""

    board: str
    node: Exporter
    prometheus: Prometheus
    before: dict
    after: dict
    recorded: dict[str, dict[str, float]]  # by tenant and figure


def recorded_figures(prometheus, tenant):
    samples = prometheus.query(f'{{__name__=~"{FIGURE}", pod="{tenant}"}}')
    figures = {re.fullmatch(FIGURE, sample.name)[1]: sample.value for sample in samples}
    assert len(figures) == len(samples)
    return figures


@pytest.fixture(scope="module", params=BOARDS)
def measured(request):
    with start_node(request.param) as node, Prometheus(node, rule_files=[RULES]) as prometheus:
        prometheus.wait_for("amdgpu_info")
        before = node.truth()
        prometheus.wait_for(f"count_over_time(amdgpu_info[5m]) >= {SCRAPES}")
        recorded = {tenant: recorded_figures(prometheus, tenant) for tenant in TENANTS}
        yield Measured(request.param, node, prometheus, before, node.truth(), recorded)


def test_the_tenants_are_what_their_names_say(measured):
    span = measured.before, measured.after
    busy, launches = ({name: per_second(name, field, *span) for name in TENANTS} for field in ("busy_seconds", "packets"))
    assert busy["compute-bound"] > 0.99 and busy["memory-bound"] > 0.99
    assert busy["launch-bound"] < 0.1 and launches["launch-bound"] > 4000
    assert 0 < busy["idle"] < 0.01 and launches["idle"] < 100


@pytest.mark.parametrize("tenant", TENANTS)
def test_a_workloads_rules_are_within_2_percent_of_the_truth(measured, tenant):
    true = true_figures(measured.board, tenant, measured.before, measured.after)
    recorded = {figure: measured.recorded[tenant].get(figure) for figure in true}
    print({figure: f"{value / true[figure] - 1:+.2%}" for figure, value in recorded.items() if value is not None})
    assert recorded == pytest.approx(true, rel=0.02)


def test_what_a_board_cannot_count_has_no_series(measured):
    uncounted = {"mi300x": "by_size", "rx7900xtx": "ops|matrix|at_most", "rx9070xt": "ops|matrix|at_most|write"}
    names = {sample.name for sample in measured.prometheus.query('{__name__=~".+:rate5m"}')}
    assert "workload:amdgpu_mem_read:rate5m" in names
    assert [name for name in names if re.search(uncounted[measured.board], name)] == []


def test_top_and_the_status_page_give_each_its_verdict(measured):
    def verdicts():
        gpus = measured.node.get("/status.json?figures").json()["gpus"]
        return {each["name"].split("/")[1]: each["assessment"]["verdict"]["word"]
                for gpu in gpus for each in gpu["workloads"] if each["kind"] == "pod"}

    assert verdicts() == {tenant: tenant for tenant in TENANTS}
    table = measured.node.run("top", "-d", "0.1").stdout.partition("VERDICT")[2]
    assert dict(re.findall(r"team/([a-z-]+)/.* (\S+)$", table, re.M)) == {tenant: tenant for tenant in TENANTS}


def test_stat_gives_each_its_verdict_and_the_figures_of_the_rules(measured):
    def stat(tenant):
        pid = tenant_in(measured.before, tenant)["pid"]
        lines = measured.node.run("stat", "-M", "flops,memory,verdict", "-j", "-p", pid, "sleep", "10").stderr
        return {row["metric"]: row for row in map(json.loads, lines.splitlines())}

    # At once, since each borrows only its subject's GPU.
    with ThreadPoolExecutor() as pool:
        told = dict(zip(TENANTS, pool.map(stat, TENANTS)))
    for tenant, rows in told.items():
        assert rows.pop("verdict")["metric-value"] == tenant
        true = true_figures(measured.board, tenant, measured.before, measured.after)
        figures = {name: row["metric-value"] * (1e9 if row["metric-unit"] == "GB/s" else 1e12)
                   for name, row in rows.items() if row["metric-value"] != "<missing>"}
        assert set(figures) == set(rows) & set(true) >= {"mem_read"}
        print(tenant, {name: f"{value / true[name] - 1:+.2%}" for name, value in figures.items()})
        assert figures == pytest.approx({name: true[name] for name in figures}, rel=0.02)
        assert figures == pytest.approx({name: measured.recorded[tenant][name] for name in figures}, rel=0.02)
        assert rows["mem_read"]["pcnt-of-peak"] / 100 == pytest.approx(true["mem_read_of_peak"], rel=0.02, abs=1e-4)


def test_a_workloads_occupancy_on_rdna(serve, prometheus):
    boards = ["rx9070xt", "rx7900xtx"]
    tenants = [scenario_entry(board, "compute-bound", gpu) for gpu, board in enumerate(boards)]
    node = serve(",".join(boards), {"tenants": tenants}, flags=["--counters.events=occupancy"])
    server = prometheus(node, rule_files=[RULES])
    server.wait_for("count_over_time(amdgpu_info[5m]) >= 6")
    recorded = [sample.value for sample in server.query('workload:amdgpu_occupancy:rate5m{kind="pod"}')]
    assert recorded == pytest.approx([TENANTS["compute-bound"].occupancy] * len(boards), rel=0.02)


def test_the_peaks_are_those_of_the_data_sheets(serve, prometheus):
    # A board's partitions add up to it.
    boards = [*BYTES_PER_SECOND, "mi300x-cpx"]
    node = serve(",".join(boards), {}, flags=["--no-collector.counters"])
    server = prometheus(node, rule_files=[RULES])
    addresses = dict.fromkeys(device["gpu"] for device in node.truth()["devices"])
    server.wait_for("gpu:amdgpu_peak_mem_write:per_second")

    def peaks(name):
        samples = server.query(f"sum by (gpu) (gpu:amdgpu_peak_{name}:per_second)")
        found = {sample.labels["gpu"]: sample.value for sample in samples}
        return {board: found[address] for board, address in zip(boards, addresses, strict=True) if address in found}

    def with_partitioned(stated):
        return stated | {"mi300x-cpx": stated["mi300x"]}

    assert peaks("mem_traffic") == pytest.approx(with_partitioned(BYTES_PER_SECOND), rel=0.01)
    for precision in MI300X_PEAKS:
        stated = {board: sheet[precision] for board, sheet in OPERATIONS_PER_SECOND.items() if precision in sheet}
        name = "ops_i8" if precision == "i8" else f"flops_{precision}"
        assert peaks(name) == pytest.approx(with_partitioned(stated), rel=0.002), precision
