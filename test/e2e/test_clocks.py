"""Clocks that fall, stop and are gated: what is published then, and that busy ratios are shares of time."""

import re
import signal

import pytest
from counting import (
    FIRST,
    SECOND,
    TENTH_BUSY,
    assert_no_more_than_truth,
    busy_pods,
    final_counts,
    seconds,
    shortfalls,
    wait_for_counts,
    wait_for_reason,
)
from harness import ROOT

GATED = {"profiler_ioctl": "none"}
BUSY, MEASURED = "amdgpu_busy_seconds_total", "amdgpu_busy_measured_seconds_total"


def test_a_gpu_that_is_busy_for_a_tenth_of_the_time_reads_so_in_the_rules_and_top(serve, prometheus):
    # The Radeon enters GFXOFF, the MI210's clock falls, and no firmware tells of the MI300X's partitions.
    tenants = [{"pod": "team/server", "gpu": [0, 1, 4], **TENTH_BUSY}]
    exporter = serve("rx9070xt,mi210,mi300x-cpx", {"profiler_ioctl": "dkms", "tenants": tenants})
    metrics = exporter.wait_for(lambda m: m.sum(MEASURED, gpu=SECOND) > 3)
    assert metrics.sum("amdgpu_grbm_busy_total", gpu=SECOND) > 0.2 * metrics.sum("amdgpu_grbm_count_total", gpu=SECOND)
    server = prometheus(exporter, interval="1s", rule_files=[ROOT / "charts/wavemeter/rules/counters.yaml"])

    rows = dict(re.findall(r"^(\S+) +0000:\S+ .*? (\d+)% +\d+ +\d+C", exporter.run("top", "-d", "8").stdout, re.M))
    assert [int(rows[gpu]) for gpu in ("0", "1", "2/2", "2/3")] == pytest.approx([10, 10, 10, 0], abs=2)
    shares = {(s.labels["gpu"], s.labels.get("partition")): s.value for s in server.wait_for("gpu:amdgpu_gpu_busy:rate5m")}
    assert len(shares) == 10
    assert [share for share in shares.values() if share] == pytest.approx([0.1] * 3, abs=0.02)
    [units] = server.wait_for(f'gpu:amdgpu_cu_busy:rate5m{{gpu="{FIRST}"}}')
    assert 0.06 < units.value < 0.12


def test_firmware_that_shows_an_idle_gpu_as_busy_is_not_believed(serve):
    exporter = serve("rx9070xt", {"firmware_busy_percent": 100})
    before = exporter.wait_for(lambda m: seconds(m, FIRST) > 2)
    after = exporter.wait_for(lambda m: seconds(m, FIRST) > seconds(before, FIRST) + 2)
    assert after.value("amdgpu_busy_ratio") == 1
    assert after.value(BUSY) == before.value(BUSY) < 1.5 < after.value(MEASURED) - before.value(MEASURED)


@pytest.mark.parametrize("read_back", [True, False])
def test_gfxoff_that_clears_the_selects_is_no_other_profiler(serve, read_back):
    tenant = {"pod": "team/trainer", "start": "1500ms", "bursts": {"count": 4, "busy": "600ms", "idle": "300ms"}}
    scenario = GATED | {"gfxoff": "clears_selects", "clock": "counting", "tenants": [tenant]}
    exporter = serve("rx9070xt", scenario, config={"counters": {"events": ["sq_waves", "grbm_busy"], "read_back": read_back}})
    exporter.ctl("wait")
    assert exporter.scrape().reason("counters") == "ok"
    metrics, truth = final_counts(exporter)

    assert not metrics.select("wavemeter_counters_faults_total")
    assert set(metrics.sum_by("wavemeter_counters_dropped_windows_total", "reason")) == {"gfxoff"}
    assert metrics.value("wavemeter_counters_restarts_total", reason="gfxoff") > 4
    assert_no_more_than_truth(metrics, truth)
    lacking = shortfalls(metrics, truth["devices"][0])
    assert all(0 < part < 0.6 for name in ("sq_waves", "grbm_busy") for part in lacking[name]), lacking


def test_without_reading_back_only_amds_streams_are_sent(serve):
    def dwords_in_a_read(*flags):
        exporter = serve("mi210", {}, flags=["--counters.window=20ms", *flags])
        first, last = (exporter.wait_for(lambda m: seconds(m, FIRST) > time) and exporter.truth()["devices"][0]
                       for time in (0.1, 0.5))
        return (last["dwords"] - first["dwords"]) / (last["reads"] - first["reads"])

    assert dwords_in_a_read("--no-counters.read-back") < dwords_in_a_read() - 50


def test_events_are_published_only_while_a_profile_level_frees_their_clock(serve):
    exporter = serve("rx9070xt", GATED | {"tenants": busy_pods(1)}, config={})
    level = exporter.workspace.node / "sysfs/class/drm/card1/device/power_dpm_force_performance_level"

    def valu_per_second():
        metrics = exporter.wait_for(lambda m: seconds(m, FIRST, "sq_insts_valu") > 1 and m.select("amdgpu_sq_insts_valu_total"))
        return metrics.sum("amdgpu_sq_insts_valu_total") / seconds(metrics, FIRST, "sq_insts_valu")

    assert "amdgpu_sq_instructions_total" not in wait_for_counts(exporter, FIRST).names
    exporter.wait_for_log("read zero or run free.*counters.power_state")
    level.write_text("profile_peak\n")
    assert valu_per_second() == pytest.approx(2e6 * 4000, rel=0.1)
    level.write_text("auto\n")
    assert "amdgpu_sq_insts_valu_total" not in wait_for_reason(exporter, "events_stuck", "power_state").names

    exporter.write_config({"counters": {"power_state": "standard"}})
    exporter.signal(signal.SIGHUP)
    assert valu_per_second() == pytest.approx(2e6 * 4000, rel=0.1)
    metrics, truth = final_counts(exporter)
    assert all(counts >= 0 for counts, _ in shortfalls(metrics, truth["devices"][0]).values())
