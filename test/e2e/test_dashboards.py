"""The dashboards' queries and the rules, run in a real Prometheus that scrapes the emulator. Grafana is not run."""

import contextlib
import http.server
import json
import math
import re
import shutil
import subprocess
import sys
import threading
import time

import mock_kubelet
import pytest
import yaml
from bottlenecks import MI300X_PEAKS
from harness import ROOT, Exporter, Prometheus, Workspace
from harness.processes import Background

CHART = ROOT / "charts/wavemeter"
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(CHART.glob("dashboards/*.json"))}
RULE_FILES = [CHART / "rules" / name for name in ["alerts.yaml", "counters.yaml", "usage.yaml"]]
RADEON, INSTINCT = "0000:03:00.0", "0000:07:00.0"
SCENARIO = {
    "mi300_metrics": "1.7",
    "tenants": [
        {"pod": "team-a/trainer", "gpu": "all", "bursts": {"busy": "2s", "idle": "1s"}},
        {"pod": "team-b/server", "gpu": "all", "bursts": {"busy": "1s", "idle": "1500ms"}},
    ],
}
# What the GPU dashboard cannot show. None of these chips has an event for its vector units' cycles or for matrix units.
# RDNA2 counts SQ by SE, which says nothing of CUs. An APU has no power cap, and table 2.1 no causes of throttling.
LACKING = {"rx6900xt": "valu_busy mfma_busy cu_busy", "rx6800": "valu_busy mfma_busy cu_busy",
           "rx7900xtx": "valu_busy mfma_busy", "rx7700xt": "valu_busy mfma_busy",
           "780m": "valu_busy mfma_busy power_cap throttled", "strix-halo": "valu_busy mfma_busy power_cap"}
# The billing rules work in minutes. Here their clock runs 15 times as fast; test/rules has them at their own pace.
BILLING_TIMES = {"interval: 1m": "interval: 4s", "[1m]": "[4s]", ":1m]": ":4s]", "15s": "1s", "75s": "5s"}


def rules_of(path):
    return [rule for group in yaml.safe_load(path.read_text())["groups"] for rule in group["rules"]]


def queries_of(dashboard):
    """Each is (the panel's title, its target)."""
    return [(panel["title"], target) for panel in dashboard["panels"] for target in panel.get("targets", [])]


def expand(text, values):
    return re.sub(r"\$([a-z_]+)", lambda variable: values[variable[1]], text)


def variables_of(dashboard, prometheus, **chosen):
    """Their values as Grafana would first set them. Each drop-down must have something to offer."""
    values = {"__rate_interval": "1m", "__range": "10m"}
    for variable in dashboard["templating"]["list"]:
        name = variable["name"]
        if variable["type"] == "textbox":
            values[name] = variable["current"]["value"]
        elif variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", expand(variable["query"], values)).groups()
            offered = prometheus.api(f"label/{label}/values", **{"match[]": series})
            assert offered or name == "partition", f"${name} has no values"
            values[name] = chosen.get(name) or variable.get("allValue") or offered[0]
    return values


def has_data(prometheus, target, values):
    query = expand(target["expr"], values)
    if target.get("instant"):
        return any(math.isfinite(sample.value) for sample in prometheus.query(query))
    now = time.time()
    lines = prometheus.api("query_range", query=query, start=now - 4, end=now, step=2)["result"]
    # A legend is made of labels, of which only some may be absent.
    wanted = set(re.findall(r"{{(\w+)}}", target["legendFormat"])) - {"partition"}
    return any(wanted <= line["metric"].keys() and math.isfinite(float(line["values"][-1][1])) for line in lines)


def check_roofline(prometheus):
    """Both coordinates are read at one time, and paired as Grafana pairs them."""
    dashboard = DASHBOARDS["workloads"]
    values, now = variables_of(dashboard, prometheus), time.time() - 2

    def by_labels(query, *labels):
        return {tuple(s.labels[label] for label in labels): s.value for s in prometheus.query(query, time=now)}

    queries = [expand(target["expr"], values) for title, target in queries_of(dashboard) if title == "Roofline"]
    xs, ys = (by_labels(query, "series", "point") for query in queries)
    assert xs.keys() == ys.keys()
    lines = {}
    for (series, point), x in sorted(xs.items()):
        lines.setdefault(series, []).extend([x, ys[series, point]])

    # The Radeon counts no FLOPs, so it has no roof, and adds nothing to its tenants' points.
    wanted = {f"AMD Instinct MI300X (emulated) {precision}": [0.1, 0.53e12, peak / 5.3e12, peak, 10_000, peak]
              for precision, peak in MI300X_PEAKS.items() if precision not in ("bf16", "i8")}
    intensity, flops = (by_labels(f'workload:amdgpu_{name}:rate5m{{kind="pod"}}', "namespace", "pod")
                        for name in ("flops_per_byte", "flops"))
    wanted |= {"/".join(pod): [intensity[pod], flops[pod]] for pod in flops}
    lines.pop("unattributed", None)
    assert len(flops) == 2 and lines == {name: pytest.approx(line, rel=0.01) for name, line in wanted.items()}


def wait_for_all(items, condition):
    """Returns the items for which the condition never held."""
    left = list(items)
    deadline = time.monotonic() + 90
    while (left := [item for item in left if not condition(item)]) and time.monotonic() < deadline:
        time.sleep(1)
    return left


class KubeStateMetrics(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'kube_pod_labels{namespace="team-a",pod="trainer",label_team="vision"} 1\n')

    def log_message(self, *_):
        pass


def start_kube_state_metrics(running):
    server = running.enter_context(http.server.HTTPServer(("127.0.0.1", 0), KubeStateMetrics))
    threading.Thread(target=server.serve_forever).start()
    running.callback(server.shutdown)
    return {"job_name": "kube-state-metrics", "static_configs": [{"targets": [f"127.0.0.1:{server.server_port}"]}]}


def start_kubelet(running, workspace):
    devices = mock_kubelet.plugin_devices("amd.com/gpu", RADEON, INSTINCT)
    reply = workspace.write("reply", mock_kubelet.pod("trainer", devices, namespace="team-a"))
    socket = workspace.path / "kubelet.sock"
    kubelet = Background([sys.executable, mock_kubelet.__file__, socket, reply], workspace.path / "kubelet.log")
    running.callback(kubelet.stop)
    kubelet.wait_for_log("serving")
    return ["--path.kubelet-socket", socket]


@contextlib.contextmanager
def fleet():
    """A Prometheus with the chart's rules, and the node that it scrapes."""
    with contextlib.ExitStack() as running:
        workspace = running.enter_context(Workspace())
        flags = ["--counters.events=default,memory,matrix,flops", *start_kubelet(running, workspace)]
        node = running.enter_context(Exporter("rx9070xt,mi300x", SCENARIO, flags=flags))
        usage = RULE_FILES[2].read_text()
        for slow, fast in BILLING_TIMES.items():
            usage = usage.replace(slow, fast)
        rule_files = [*RULE_FILES[:2], workspace.write("usage.yaml", usage)]
        jobs = [start_kube_state_metrics(running)]
        yield running.enter_context(Prometheus(node, interval="2s", jobs=jobs, rule_files=rule_files)), node


def test_every_panel_has_data_and_every_rule_evaluates():
    with fleet() as (prometheus, node):
        prometheus.wait_for('team:amdgpu_energy_joules:increase1m{team="vision"} > 0')
        for name, dashboard in DASHBOARDS.items():
            values = variables_of(dashboard, prometheus, gpu=INSTINCT)
            assert queries_of(dashboard)
            empty = wait_for_all(queries_of(dashboard), lambda query: has_data(prometheus, query[1], values))
            assert [(name, title, target["expr"]) for title, target in empty] == []

        check_roofline(prometheus)

        values = variables_of(DASHBOARDS["gpu"], prometheus, gpu=RADEON)
        maps = [panel["targets"][0]["expr"] for panel in DASHBOARDS["gpu"]["panels"] if panel["type"] == "heatmap"]
        waves, misses = ({sample.labels["unit"] for sample in prometheus.query(expand(q, values))} for q in maps)
        assert waves == {f"{se}.{sa}.{wgp}" for se in range(4) for sa in range(2) for wgp in range(4)}
        assert misses == set(map(str, range(32)))

        rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
        assert [(rule["name"], rule.get("lastError")) for rule in rules if rule["health"] != "ok"] == []
        # team-b has no allocation, and nothing else is amiss with the GPUs.
        alerts = prometheus.wait_for('ALERTS{alertname=~"AmdGpu.*"}')
        assert {(a.labels["alertname"], a.labels.get("pod")) for a in alerts} == {("AmdGpuUsedWithoutAllocation", "server")}

        (billed,) = prometheus.query("sum(sum_over_time(team:amdgpu_energy_joules:increase1m[1h]))")
        assert 0 < billed.value <= node.scrape().sum("amdgpu_energy_joules_total")


@pytest.mark.slow
def test_the_presets_feed_every_counter_rule(serve, prometheus):
    presets = "default,occupancy,compute,matrix,flops,cache,memory,tcc_ea0_rdreq_64b"
    busy = {"tenants": [{"pod": "a/b", "gpu": "all"}]}
    flags = [f"--counters.events={presets}", "--counters.dimensions=xcc,se", "--workloads.dimensions=xcc"]
    node = serve("rx9060xt,rx6800,mi50,mi210,mi300x,mi355x", busy, flags=flags)
    server = prometheus(node, interval="2s", rule_files=[RULE_FILES[1]])
    records = [rule["record"] for rule in rules_of(RULE_FILES[1])]
    assert wait_for_all(records, server.query) == []


def test_the_gpu_dashboard_has_data_on_rdna2_and_rdna3(serve, prometheus):
    shapes = {"rx6900xt": (4, 16), "rx6800": (3, 16), "rx7900xtx": (48, 24), "rx7700xt": (27, 12), "780m": (6, 4),
              "strix-halo": (20, 8)}
    node = serve(",".join(shapes), SCENARIO, flags=["--counters.events=default,memory,occupancy"])
    server = prometheus(node, interval="2s", rule_files=RULE_FILES)
    server.wait_for("count(gpu:amdgpu_mem_write:rate5m) == 6")
    dashboard = DASHBOARDS["gpu"]
    maps = [panel["targets"][0]["expr"] for panel in dashboard["panels"] if panel["type"] == "heatmap"]
    wanted, lacking = [], []
    for device, (board, shape) in zip(node.truth()["devices"], shapes.items(), strict=True):
        values = variables_of(dashboard, server, gpu=device["gpu"])
        assert tuple(len(server.query(expand(query, values))) for query in maps) == shape
        for _, target in queries_of(dashboard):
            # No kubelet allocates these GPUs.
            absent = any(f"amdgpu_{name}" in target["expr"] for name in [*LACKING[board].split(), "allocated"])
            (lacking if absent else wanted).append((target, values))
    empty = wait_for_all(wanted, lambda each: has_data(server, *each))
    assert [(values["gpu"], target["expr"]) for target, values in empty] == []
    assert [(values["gpu"], target["expr"]) for target, values in lacking if has_data(server, target, values)] == []

    values = variables_of(DASHBOARDS["workloads"], server)
    [fullest] = [target for title, target in queries_of(DASHBOARDS["workloads"]) if "out of memory" in title]
    shares = server.query(expand(fullest["expr"], values))
    assert len(shares) == len(shapes) * len(SCENARIO["tenants"]) and all(0 < share.value < 1 for share in shares)


def test_every_metric_and_label_that_is_queried_is_in_the_catalogue():
    rows = re.findall(r"^\| `(\S+)` \| \w+ \|(.*?)\|", (ROOT / "docs/metrics.md").read_text(), re.MULTILINE)
    sets = {"device": "gpu partition", "workload": "kind namespace pod name job_id", "dimensions": "xcc se sa wgp cu channel"}
    known = {name: {*" ".join(sets.get(word, word) for word in re.findall(r"\w+", labels)).split()} for name, labels in rows}
    rules = [rule["expr"] for path in RULE_FILES for rule in rules_of(path)]
    panels = [target["expr"] for dashboard in DASHBOARDS.values() for _, target in queries_of(dashboard)]
    text = " ".join([*rules, *panels, (ROOT / "docs/runbook.md").read_text()])
    used = re.findall(r"(?<![\w:])((?:amdgpu|wavemeter)_\w+)(?:{(.*?)})?", text)
    assert len(used) > 200
    events = set(re.findall(r'event="(\w+)"', text))
    for name, matchers in used:
        family = re.sub(rf"_({'|'.join(events)})_total$", "_<event>_total", name)
        assert family in known, name
        assert set(re.findall(r'(\w+)[=!~]+"', matchers)) <= known[family] | {"instance"}, (name, matchers)


@pytest.mark.slow
def test_the_committed_files_are_what_the_sources_generate(tmp_path):
    sources = shutil.copytree(ROOT / "dashboards", tmp_path / "sources", ignore=shutil.ignore_patterns("node_modules"))
    shutil.copytree(ROOT / "pm4/data", tmp_path / "pm4/data")
    subprocess.run(["npm", "ci", "--silent", "--prefer-offline"], cwd=sources, check=True)
    subprocess.run(["npm", "run", "--silent", "generate", "--", tmp_path / "chart"], cwd=sources, check=True)
    generated = [path.relative_to(tmp_path / "chart") for path in tmp_path.glob("chart/*/*")]
    assert len(generated) == len(DASHBOARDS) + 1
    for path in generated:
        assert (tmp_path / "chart" / path).read_text() == (CHART / path).read_text(), "run `npm run generate`"
