"""A command that borrows counters costs the daemon's accounts nothing, and obeys its pauses."""

import json
import re

import pytest

from harness import wait_until
from harness.processes import Background

FIRST = "0000:03:00.0"
ONLY_WAVES = ["--counters.events", "sq_waves"]
# 2 x 1 s x 1e6 a second
TENANT = "wavemeter-emu tenant --count 2 --busy 1s --idle 50ms --rate sq_waves=1e6 --rate gl2c_hit=5e6".split()


def true_waves(truth, device):
    cells = next(each["cells"] for each in truth["devices"][device]["events"] if each["name"] == "sq_waves")
    return sum(cell["value"] for cell in cells)


def reasons(daemon):
    view = daemon.get("/status.json").json()
    return [each["reason"] for each in view["collectors"] if each["collector"] == "counters"]


def in_background(daemon, *words):
    return Background(daemon.command(*words), daemon.workspace.write("command", ""), daemon.env)


def test_a_bystander_keeps_its_gpu_and_the_subject_stays_in_the_accounts(serve):
    daemon = serve("mi210:2", {}, flags=ONLY_WAVES)
    daemon.ctl("add", {"pod": "other/job", "gpu": 1, "bursts": {"count": 1, "busy": "6s"}, "rates": {"sq_waves": 1e6}})
    daemon.wait_for(lambda metrics: metrics.sum("amdgpu_workload_sq_waves_total", pod="job") > 0)
    done = daemon.run("stat", "-j", "-e", "gl2c_hit", "--", *TENANT)
    assert [json.loads(line)["counter-value"] for line in done.stderr.splitlines()] == [10_000_000, 0]
    daemon.ctl("wait")
    metrics = daemon.wait_for(lambda metrics: metrics.sum("amdgpu_sq_waves_total") == 8e6, timeout=15)
    assert metrics.sum("amdgpu_workload_sq_waves_total", pod="job") == 6e6
    assert metrics.sum("amdgpu_workload_sq_waves_total", gpu=FIRST, kind="unattributed") == 0
    assert [device["stops"] for device in daemon.truth()["devices"]] == [2, 0]


def test_a_gpu_with_a_neighbour_is_borrowed_once_the_subject_is_on_it(serve):
    neighbours = [{"pod": f"other/job-{gpu}", "gpu": gpu, "bursts": {"count": 0}} for gpu in (0, 1)]
    daemon = serve("mi210:2", {"tenants": neighbours}, flags=ONLY_WAVES)
    rows = [json.loads(line) for line in daemon.run("stat", "-j", "-e", "gl2c_hit", "--", *TENANT).stderr.splitlines()]
    assert 5_000_000 < rows[0]["counter-value"] <= 10_000_000 and rows[0]["pcnt-running"] < 100
    assert rows[1]["counter-value"] == 0
    assert daemon.truth()["devices"][1]["stops"] == 0


@pytest.mark.parametrize("words", [
    pytest.param(["stat", "-a", "-e", "gl2c_hit", "--", "sleep", "2"], marks=pytest.mark.sanitize), ["dump"]])
def test_what_is_counted_on_loan_reaches_the_daemon(serve, words):
    daemon = serve("mi210", {"clock": "counting", "tenants": [{"pod": "team/job", "rates": {"sq_waves": 1e6}}]}, flags=ONLY_WAVES)
    daemon.wait_for(lambda metrics: metrics.sum("amdgpu_workload_sq_waves_total", pod="job") > 0)
    daemon.run(*words)
    wait_until(lambda: reasons(daemon) == ["ok"], "the daemon to count again")
    daemon.run("pause")
    truth = daemon.truth()
    assert truth["devices"][0]["stops"] == 3
    assert daemon.scrape().sum("amdgpu_workload_sq_waves_total", pod="job") == pytest.approx(true_waves(truth, 0), rel=0.01)


def test_a_pause_binds_commands_too(serve):
    daemon = serve("mi210", {"tenants": [{"pod": "team/job"}]}, flags=ONLY_WAVES)
    daemon.run("pause")
    starts = daemon.truth()["devices"][0]["starts"]
    assert "wavemeter resume" in daemon.run("stat", "-e", "gl2c_hit", "--", "true", status=1).stderr
    assert "amdgpu_sq_waves_total" not in daemon.run("dump").stdout
    daemon.run("doctor", "--self-test", status=1)
    assert daemon.truth()["devices"][0]["starts"] == starts
    daemon.run("resume")

    stat = in_background(daemon, "stat", "-e", "gl2c_hit", "-I", "200")
    try:
        stat.wait_for_log(r"\d  gl2c_hit")
        daemon.run("pause")
        device = daemon.truth()["devices"][0]
        assert device["starts"] == device["stops"] > starts
        stat.wait_for_log("<not counted>", count=len(re.findall("<not counted>", stat.log)) + 1)
        counted = len(re.findall(r"\d  gl2c_hit", stat.log))
        daemon.run("resume")
        stat.wait_for_log(r"\d  gl2c_hit", count=counted + 1)
    finally:
        stat.stop()
