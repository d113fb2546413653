"""Sensors of real boards' captures, and of emulated GPUs that sleep, block and reset."""

import shutil
import struct

import pytest
from harness import Metrics, check_with_promtool, shared, wait_until

FIRST, SECOND = "0000:03:00.0", "0000:07:00.0"
NO_COUNTERS = ["--no-collector.counters"]

# File, family, labels, and how many of the file's units make one of the family's.
FILES = [
    ("hwmon/*/power1_average", "amdgpu_power_watts", {}, 1e6),
    ("hwmon/*/power1_cap", "amdgpu_power_cap_watts", {}, 1e6),
    ("hwmon/*/power1_cap_max", "amdgpu_power_cap_limit_watts", {"limit": "max"}, 1e6),
    ("hwmon/*/temp1_input", "amdgpu_temperature_celsius", {"sensor": "edge"}, 1e3),
    ("hwmon/*/temp2_input", "amdgpu_temperature_celsius", {"sensor": "junction"}, 1e3),
    ("hwmon/*/temp3_input", "amdgpu_temperature_celsius", {"sensor": "mem"}, 1e3),
    ("hwmon/*/temp2_crit", "amdgpu_temperature_limit_celsius", {"sensor": "junction", "limit": "critical"}, 1e3),
    ("hwmon/*/temp3_emergency", "amdgpu_temperature_limit_celsius", {"sensor": "mem", "limit": "emergency"}, 1e3),
    ("hwmon/*/freq1_input", "amdgpu_clock_hertz", {"clock": "sclk"}, 1),
    ("hwmon/*/in0_input", "amdgpu_voltage_volts", {"rail": "vddgfx"}, 1e3),
    ("hwmon/*/fan1_input", "amdgpu_fan_rpm", {}, 1),
    ("hwmon/*/pwm1", "amdgpu_fan_duty_ratio", {}, 255),
    ("gpu_busy_percent", "amdgpu_busy_ratio", {}, 100),
    ("mem_info_vram_used", "amdgpu_vram_used_bytes", {}, 1),
    ("mem_info_vram_total", "amdgpu_vram_total_bytes", {}, 1),
    ("mem_info_gtt_used", "amdgpu_gtt_used_bytes", {}, 1),
    ("current_link_width", "amdgpu_pcie_link_lanes", {}, 1),
    ("pcie_replay_count", "amdgpu_pcie_replays_total", {}, 1),
]
# What only gpu_metrics tells.
PART, CLOCK = "amdgpu_part_temperature_celsius", "amdgpu_clock_hertz"
FIRMWARE = {
    "rx9070": [(PART, {"part": "vrmem"}, 54), (CLOCK, {"clock": "socclk"}, 1.2e9)],
    "rx7800xt": [("amdgpu_voltage_volts", {"rail": "vddsoc"}, 0.768), ("amdgpu_throttled", {"cause": "power"}, 0)],
    "strixpoint": [(PART, {"part": "soc"}, 40.62), (CLOCK, {"clock": "fclk"}, 1.162e9),
                   ("amdgpu_part_power_watts", {"part": "gfx"}, 1.536), ("amdgpu_apu_info", {}, 1)],
    "vega56": [],
}


def dump(workspace, sysfs):
    return Metrics(workspace.run("dump", "--path.sysfs", sysfs).stdout)


@pytest.mark.parametrize("board", FIRMWARE)
def test_a_capture_gives_the_values_in_its_files_and_no_others(workspace, board):
    capture = shared(f"captures/{board}")
    [device] = capture.glob("class/drm/card*/device")
    metrics = dump(workspace, capture)
    check_with_promtool(metrics.text)
    for pattern, family, labels, scale in FILES:
        inside_the_chip = board == "strixpoint" and "link" in pattern
        file = None if inside_the_chip else next(device.glob(pattern), None)
        expected = pytest.approx(int(file.read_text()) / scale) if file else None
        assert metrics.get(family, **labels) == expected, pattern
    for family, labels, value in FIRMWARE[board]:
        assert metrics.value(family, **labels) == value
    level = (device / "power_dpm_force_performance_level").read_text().strip()
    assert metrics.value("amdgpu_performance_level_info", level=level) == 1
    assert metrics.reason("sensors") == "ok"
    assert metrics.reason("gpu_metrics") == ("ok" if FIRMWARE[board] else None)


@pytest.mark.parametrize(
    "content, reason",
    [(struct.pack("<HBB", 120, 1, 42) + bytes(116), "unknown_revision"), (b"\x78\0\1\3\x30\0", "short_file")],
    ids=["unknown", "short"],
)
def test_a_table_that_cannot_be_read_gives_a_reason_and_hwmon_goes_on(workspace, content, reason):
    shutil.copytree(shared("captures/rx9070"), workspace.path / "board")
    workspace.write("board/class/drm/card1/device/gpu_metrics", content)
    metrics = dump(workspace, workspace.path / "board")
    assert metrics.reason("gpu_metrics") == reason
    assert "amdgpu_part_temperature_celsius" not in metrics
    assert metrics.value("amdgpu_power_watts") == 49


def test_an_apu_that_is_newer_than_the_table_of_chips_is_still_one(workspace):
    shutil.copytree(shared("captures/strixpoint"), workspace.path / "board")
    uevent = workspace.path / "board/class/drm/card1/device/uevent"
    workspace.write(uevent, uevent.read_text().replace("1002:150E", "1002:1FFF"))
    metrics = dump(workspace, workspace.path / "board")
    assert metrics.select("amdgpu_info", device_id="0x1fff") and metrics.value("amdgpu_apu_info") == 1
    assert metrics.select("amdgpu_energy_joules_total", includes_cpu="true")


def test_every_emulated_board_has_its_sensors_once_for_each_socket(workspace):
    idle_watts = {"rx9070xt": 20, "vega64": 15, "mi50": 20, "mi100": 35, "mi210": 42, "mi300x-cpx": 130}
    done = workspace.run("dump", *NO_COUNTERS, gpus=",".join(idle_watts), scenario={"power_noise": 0})
    metrics = Metrics(done.stdout)
    assert [sample.value for sample in metrics.select("amdgpu_power_watts")] == list(idle_watts.values())
    for family in ["amdgpu_energy_joules_total", "amdgpu_vram_total_bytes", "amdgpu_busy_ratio"]:
        assert len(metrics.select(family)) == len(metrics.select(family, partition=None)) == len(idle_watts)
    assert len(metrics.select("wavemeter_collector_info", collector="gpu_metrics", reason="ok")) == len(idle_watts) - 1


def test_an_idle_gpu_falls_asleep_and_is_never_woken(serve):
    node = serve("rx9070xt", {"runtime_suspend": "2s"}, flags=NO_COUNTERS)
    asleep = node.wait_for(lambda m: m.get("amdgpu_suspended") == 1)
    before = node.truth()["boards"][0]
    assert asleep.reason("sensors") == "suspended"
    assert "amdgpu_power_watts" not in asleep

    # Longer than the period of the slowest reads.
    unmeasured = asleep.sum("amdgpu_energy_unmeasured_seconds_total")
    node.wait_for(lambda m: m.sum("amdgpu_energy_unmeasured_seconds_total") > unmeasured + 12)
    after = node.truth()["boards"][0]
    assert after["suspended"]
    assert (after["wakeups"], after["sensor_reads"]) == (before["wakeups"], before["sensor_reads"])

    node.ctl("add", {"pod": "team/late", "watts": 100})
    node.wait_for(lambda m: m.sum("amdgpu_power_watts") > 100 and m.get("amdgpu_suspended") == 0)


@pytest.mark.sanitize
def test_a_blocked_read_costs_only_that_gpus_sensors(serve):
    node = serve("mi210:2")
    node.wait_for(lambda m: len(m.select("amdgpu_power_watts")) == 2 and m.sum("amdgpu_sq_waves_total", gpu=FIRST) > 0)
    node.ctl("fault", "sysfs-block", 0)
    blocked = node.wait_for(lambda m: m.reason("sensors", gpu=FIRST) == "blocked")
    assert blocked.sum_by("amdgpu_power_watts", "gpu").keys() == {SECOND}
    for family, gpu in [("amdgpu_sq_waves_total", FIRST), ("amdgpu_energy_joules_total", SECOND)]:
        node.wait_for(lambda m: m.sum(family, gpu=gpu) > blocked.sum(family, gpu=gpu), f"{family} to grow")

    node.ctl("clear", "sysfs-block", 0)
    node.wait_for(lambda m: m.get("amdgpu_power_watts", gpu=FIRST) is not None)

    # The daemon must also stop while a read is stuck.
    node.ctl("fault", "sysfs-block", 0)
    node.wait_for(lambda m: m.reason("sensors", gpu=FIRST) == "blocked")
    node.stop()


def test_a_reset_is_counted_and_energy_goes_on_without_a_leap(serve):
    node = serve("mi210", {"tenants": [{"pod": "team/busy", "watts": 100}]}, flags=NO_COUNTERS)
    before = node.wait_for(lambda m: m.sum("amdgpu_energy_joules_total") > 0)
    assert before.value("amdgpu_resets_total") == 0
    assert before.get("amdgpu_energy_source_info", source="accumulator") == 1
    node.ctl("fault", "reset", 0)
    energy = [before.value("amdgpu_energy_joules_total")]

    def recovered():
        metrics = node.scrape()
        energy.append(metrics.value("amdgpu_energy_joules_total"))
        trusted = metrics.get("amdgpu_energy_source_info", source="accumulator")
        return trusted and len(set(energy)) > 2 and metrics.get("amdgpu_resets_total") == 1

    wait_until(recovered)
    assert energy == sorted(energy)
    assert energy[-1] <= node.truth()["boards"][0]["joules"] * 1.02
