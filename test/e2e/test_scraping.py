"""What Prometheus and its tools make of a node's scrapes."""

import pytest
from harness import Metrics, check_with_promtool, check_with_reference_parser, wait_until

WAVES = "amdgpu_workload_sq_waves_total"


def test_prometheus_answers_with_each_pods_rate_per_shader_engine(serve, prometheus):
    rates = {"trainer": 2.0e6, "server": 5.0e5}
    tenants = [
        {"pod": f"team-a/{pod}", "gpu": gpu, "rates": {"sq_waves": rate}} for gpu, (pod, rate) in enumerate(rates.items())
    ]
    node = serve("rx9070xt,mi210", {"tenants": tenants})
    node.wait_for(lambda m: all(m.sum(WAVES, pod=pod) > 0 for pod in rates))
    server = prometheus(node)
    server.wait_for(f'{WAVES}{{pod="trainer"}} offset 30s', timeout=120)

    def answer():
        result = server.query(f"sum by (pod, se) (rate({WAVES}[30s]))")
        return {(s.labels["pod"], s.labels["se"]): s.value for s in result if "pod" in s.labels}

    def has_the_scenarios_rates(found):
        # A scrape lags by up to a window, which is 1 s of the 30 on MI210.
        totals = {pod: sum(rate for key, rate in found.items() if key[0] == pod) for pod in rates}
        return found if totals == pytest.approx(rates, rel=0.04) else None

    found = wait_until(lambda: has_the_scenarios_rates(answer()), "the scenario's rates", timeout=20)

    # Cells count at different rates, so a series under the wrong `se` would show.
    expected = {}
    for pod, device in zip(rates, node.truth()["devices"]):
        waves = next(event for event in device["events"] if event["name"] == "sq_waves")
        for cell in waves["cells"]:
            key = (pod, str(cell["se"]))
            expected[key] = expected.get(key, 0) + cell["value"] / waves["total"]
    assert len(expected) == 4 + 8
    pod_totals = {pod: sum(rate for key, rate in found.items() if key[0] == pod) for pod in rates}
    assert {key: rate / pod_totals[key[0]] for key, rate in found.items()} == pytest.approx(expected, rel=0.002)


def test_promtool_and_the_strict_parser_accept_a_node_with_every_kind_of_workload(serve):
    tenants = [
        {"pod": "team-a/trainer", "gpu": 0},
        {"slurm": "42", "gpu": 0},
        {"service": "ollama", "gpu": 1},
        {"docker": "notebook", "gpu": 2},
        {"process": "python3", "gpu": 3},
    ]
    scenario = {"clock": "counting", "tenants": [tenant | {"start": "500ms"} for tenant in tenants]}
    node = serve("rx9070,mi210,mi300x-cpx", scenario, flags=["--collector.processes", "--collector.kepler"])
    kinds = {"pod", "slurm", "service", "container", "process"}
    node.wait_for(lambda m: kinds <= set(m.sum_by(WAVES, "kind")) and "amdgpu_workload_energy_joules_total" in m)
    for path in ["/metrics", "/metrics/kepler"]:
        open_metrics = node.scrape(path)
        assert check_with_reference_parser(open_metrics.text) == len(open_metrics) > 0
        text = node.get(path).text
        check_with_promtool(text)
        assert Metrics(text).names >= open_metrics.names


def test_any_bytes_in_a_name_still_give_a_valid_scrape(serve, prometheus):
    cut_short = "训练任务".encode() + b"x" + "训".encode()[:2]
    names = {b'a"b\\c\nd} 1': 'a"b\\c\nd} 1', cut_short: "训练任务x\ufffd", b"\xff": "\ufffd", b"\xfe": "\ufffd"}
    node = serve("mi210", {"tenants": [{"process": name} for name in names]}, flags=["--collector.processes"])
    expected = set(names.values())
    metrics = node.wait_for(lambda m: len(m.sum_by("amdgpu_process_sq_waves_total", "pid")) == len(names))
    assert set(metrics.sum_by(WAVES, "name", kind="process")) == expected
    assert check_with_reference_parser(metrics.text) == len(metrics)
    check_with_promtool(node.get("/metrics").text)
    stored = prometheus(node).wait_for(f'{WAVES}{{kind="process"}}')
    assert {sample.labels["name"] for sample in stored} == expected


@pytest.mark.sanitize
def test_without_a_gpu_it_stays_up_and_says_why(serve):
    node = serve()
    metrics = node.scrape()
    assert metrics.value("wavemeter_collector_up", collector="devices") == 0
    assert metrics.reason("devices") == "no_gpu"
    assert not [name for name in metrics.names if name.startswith("amdgpu_")]
    assert "no AMD GPU" in node.log
    check_with_promtool(node.get("/metrics").text)


def test_without_rocr_it_serves_the_sensors_and_says_why(workspace, serve):
    node = serve("mi210", flags=["--rocr.path", workspace.path / "nothing"], workspace=workspace)
    metrics = node.wait_for(lambda m: m.reason("counters") == "no_rocr" and "amdgpu_power_watts" in m)
    assert metrics.value("wavemeter_collector_up", collector="counters") == 0
    assert "amdgpu_sq_waves_total" not in metrics
    assert "ROCr" in node.log
    assert node.get("/healthz").status == 200
