"""wavemeter dump."""

from harness import Metrics, check_with_promtool, check_with_reference_parser


def test_it_prints_a_scrape_in_either_format(workspace):
    text = workspace.run("dump", "--counters.dimensions", "se", gpus="rx9060xt").stdout
    check_with_promtool(text)
    waves = Metrics(text).select("amdgpu_sq_waves_total")
    assert [set(sample.labels) for sample in waves] == [{"gpu", "se"}] * 2 and min(each.value for each in waves) > 0
    assert check_with_reference_parser(workspace.run("dump", "--format", "openmetrics").stdout) > 0


def test_it_borrows_from_a_daemon_but_not_for_another_sysfs(serve):
    daemon = serve("rx9060xt")
    daemon.run("dump", "--path.sysfs", daemon.workspace.path / "sysfs")
    assert daemon.truth()["devices"][0]["stops"] == 0
    assert Metrics(daemon.run("dump").stdout).sum("amdgpu_sq_waves_total") > 0
    metrics = daemon.wait_for(lambda metrics: metrics.reason("counters") == "ok")
    assert daemon.truth()["devices"][0]["stops"] == 2
    assert "other_profiler" not in metrics.text
