"""The chart's recording rules and alerts, judged by promtool."""

import csv
import random
import re
import subprocess

import pytest
import yaml
from harness import ROOT, shared

RULES = ROOT / "charts/wavemeter/rules"
OWN_TESTS = sorted((ROOT / "test/rules").glob("*.yaml"))
CANONICAL_NAMES = {"GRBM_GUI_ACTIVE": "grbm_busy", "TCC_HIT": "gl2c_hit", "TCC_MISS": "gl2c_miss", "TA_TA_BUSY": "ta_busy"}
UNITS = 4


def promtool_test(path):
    done = subprocess.run(["promtool", "test", "rules", path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def check_counter_rules(workspace, series, expected):
    """`series` maps a series to its values each minute, and `expected` a query to its one value, or None for none."""
    checks = [
        {"expr": f"sum(abs({query} / {value} - 1) < bool 1e-9)", "exp_samples": [{"labels": "{}", "value": 1}]}
        if value is not None
        else {"expr": query}
        for query, value in expected.items()
    ]
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{**check, "eval_time": "6m"} for check in checks],
    }
    promtool_test(workspace.write("test.yaml", {"rule_files": [str(RULES / "counters.yaml")], "tests": [test]}))


def device(gpu, target):
    sizes = {"compute_units": UNITS, "simds": 4 * UNITS, "xccs": UNITS}
    series = {f'amdgpu_{name}{{gpu="{gpu}"}}': f"{size}x6" for name, size in sizes.items()}
    return {**series, f'amdgpu_info{{gpu="{gpu}", target="{target}"}}': "1x6"}


def busy(gpu, share):
    seconds = {"amdgpu_busy_seconds_total": 30 * share, "amdgpu_busy_measured_seconds_total": 30}
    return {f'{name}{{gpu="{gpu}"}}': f"{step * 9}+{step}x6" for name, step in seconds.items()}


def counted(gpu, event, rates, seconds_per_minute, label="xcc"):
    """An event that is counted for part of the time. With `label` None, its units are summed into one series."""
    cells = {f', {label}="{unit}"': rate for unit, rate in enumerate(rates)} if label else {"": sum(rates)}
    series = {f'amdgpu_{event}_total{{gpu="{gpu}"{cell}}}': rate for cell, rate in cells.items()}
    series[f'amdgpu_event_seconds_total{{gpu="{gpu}", event="{event}"}}'] = 1
    return {name: f"{rate * 60}+{rate * seconds_per_minute}x6" for name, rate in series.items()}


@pytest.mark.parametrize("path", OWN_TESTS, ids=lambda path: path.stem)
def test_promtool_passes(path):
    promtool_test(path)


def test_every_alert_has_a_test_that_fires_one_that_does_not_and_a_runbook_entry():
    alerts = {alert for path in RULES.iterdir() for alert in re.findall(r"- alert: (\w+)", path.read_text())}
    tests = [test for path in OWN_TESTS for test in yaml.safe_load(path.read_text())["tests"]]
    cases = [case for test in tests for case in test.get("alert_rule_test", [])]
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} >= alerts
    assert {case["alertname"] for case in cases if not case.get("exp_alerts")} >= alerts
    assert set(re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)) == alerts


def test_the_rules_give_amds_formulas_when_each_event_is_counted_for_a_different_time(workspace):
    tables = [shared(f"{folder}/tables/derived.tsv").read_text().splitlines() for folder in ("pm4", "pm4/rdna")]
    rows = [row for table in tables for row in csv.DictReader(table, delimiter="\t") if row["formula"] != "-"]
    generator = random.Random(1)
    series, expected = {}, {}
    for number, row in enumerate(rows):
        if row["target"] == "gfx950":  # AMD has corrected this since the table was made (ROCm/rocm-systems PR 2501)
            row["formula"] = row["formula"].replace("TCC_BUBBLE", "TCC_EA0_RDREQ_128B")
        series |= device(number, row["target"])
        rates = {}
        for event in dict.fromkeys(re.findall(r"\(([A-Z][A-Z0-9_]+)\)", row["formula"])):
            # A part, such as the misses among the requests, must stay below its whole.
            most = 200 if re.search("_MISS|_32B|_64B|_128B|BUBBLE", event) else 2000
            rates[event] = [generator.randrange(most // 2, most) for _ in range(UNITS)]
            name = CANONICAL_NAMES.get(event, event.lower())
            series |= counted(number, name, rates[event], generator.randrange(5, 61))
        if "GRBM_COUNT" in rates:  # with a clock that never moves, time and cycles agree
            at_work = rates.setdefault("GRBM_GUI_ACTIVE", [50] * UNITS)
            series = counted(number, "grbm_busy", at_work, 60) | series | busy(number, max(at_work) / max(rates["GRBM_COUNT"]))
        value = eval(row["formula"], {"cu_count": UNITS, "simd_count": 4 * UNITS, **rates})
        expected[f'gpu:amdgpu_{row["metric"]}:rate5m{{gpu="{number}"}}'] = value
    assert len(expected) > 170
    check_counter_rules(workspace, series, expected)


def test_workloads_on_one_partition_get_their_own_figures_from_the_events_that_are_there(workspace):
    series = {}
    for partition in (0, 1):
        here = f'gpu="a", partition="{partition}"'
        board = {"compute_units": 4, "simds": 16, "xccs": 2, "max_clock_hertz": 100, "memory_bus_width": 80,
                 "max_memory_clock_hertz": 1000}
        series |= {f"amdgpu_{name}{{{here}}}": f"{size}x6" for name, size in board.items()}
        series[f'amdgpu_info{{{here}, target="gfx942"}}'] = "1x6"
    # The seconds of a minute for which each is counted, and the rates of two pods.
    events = {"tcc_ea0_rdreq": (20, 100, 10), "tcc_bubble": (30, 50, 0), "sq_active_inst_valu": (15, 40, 200),
              "sq_valu_mfma_busy_cycles": (45, 800, 160), "sq_insts_valu_mfma_mops_bf16": (10, 400, 0),
              "sq_wave_cycles": (15, 1200, 80), "grbm_busy": (60, 150, 50), "gl2c_hit": (60, 3, 0), "gl2c_miss": (20, 1, 0)}
    for event, (seconds, *rates) in events.items():
        series[f'amdgpu_event_seconds_total{{{here}, event="{event}"}}'] = f"600+{seconds}x6"
        for pod, rate in zip(["first", 'se\\"cond}'], rates):
            series[f'amdgpu_workload_{event}_total{{{here}, pod="{pod}"}}'] = f"{rate * 600}+{rate * seconds}x6"
    first = {"mem_traffic": 9600, "mem_traffic_of_peak": 0.48, "compute_use": 0.5, "vector_use": 0.1, "occupancy": 0.5,
             "l2_hit": 0.75, "flops_bf16": 204_800, "flops_bf16_of_peak": 0.25, "mem_read": None, "flops": None}
    second = {"mem_traffic": 640, "compute_use": 0.5, "matrix_use": 0.1, "occupancy": 0.1, "l2_hit": None}
    expected = {f'workload:amdgpu_{name}:rate5m{{pod{relation}"first"}}': value
                for relation, figures in {"=": first, "!=": second}.items() for name, value in figures.items()}
    check_counter_rules(workspace, series, expected)


def test_ratios_survive_summed_dimensions_and_an_idle_gpu_has_none(workspace):
    series = device("summed", "gfx942") | device("idle", "gfx942") | busy("summed", 0.1)
    series |= counted("summed", "sq_busy_cu_cycles", [25] * 4, 30, label=None)
    for event, rates in {"grbm_count": [100] * 4, "grbm_busy": [50] * 4, "ta_busy": [10, 20, 30, 40]}.items():
        series |= counted("summed", event, rates, 30, label=None)
    series |= counted("summed", "sq_busy_cycles", [10, 10, 10, 50], 20, label="se")
    for event in ["gl2c_hit", "gl2c_miss", "sq_busy_cycles"]:
        series |= counted("idle", event, [0] * 4, 60, label="se")
    expected = {
        'gpu:amdgpu_gpu_busy:rate5m{gpu="summed"}': 0.1,
        'gpu:amdgpu_cu_busy:rate5m{gpu="summed"}': 0.05,
        'gpu:amdgpu_grbm_count_events:peak_rate5m{gpu="summed"}': 100,
        'gpu:amdgpu_ta_busy:rate5m{gpu="summed"}': 0.5,
        'gpu:amdgpu_se_imbalance:rate5m{gpu="summed"}': 1.5,
        'gpu:amdgpu_l2_hit:rate5m{gpu="idle"}': None,
        'gpu:amdgpu_se_imbalance:rate5m{gpu="idle"}': None,
    }
    check_counter_rules(workspace, series, expected)
