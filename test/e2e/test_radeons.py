"""RDNA2, RDNA3 and the APUs, through real ROCr."""

import json
import os

import pytest
from counting import EVERY_DIMENSION, FIRST, SECOND, assert_equal_to_truth, final_counts, shortfalls

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the profiler lock needs CAP_PERFMON")

# For each board: its SQ cells, its CUs and its L2 channels.
SHAPES = {"rx6900xt": (4, 80, 16), "rx6800": (3, 60, 16), "rx7900xtx": (48, 96, 24), "rx7700xt": (27, 54, 12),
          "780m": (6, 12, 4), "strix-halo": (20, 40, 8)}
BOARDS = ",".join(SHAPES)
ALWAYS_RIGHT = {"grbm_count", "grbm_busy", "sq_waves", "sq_busy_cycles"}


def one_job(busy):
    work = {"pod": "team/trainer", "gpu": "all", "start": "500ms", "bursts": {"count": 1, "busy": busy}}
    return {"clock": "counting", "tenants": [work]}


@pytest.mark.parametrize(("boards", "rocr"), [(list(SHAPES), "experimental"), (list(SHAPES)[:-1], "pinned")])
def test_each_cell_equals_the_truth_and_only_real_units_have_series(serve, boards, rocr):
    exporter = serve(",".join(boards), one_job("2500ms"), config={"counters": {"dimensions": EVERY_DIMENSION}}, rocr=rocr)
    exporter.ctl("wait")
    metrics, truth = final_counts(exporter)

    assert truth["violations"] == []
    assert_equal_to_truth(metrics, truth)
    assert {s.value for s in metrics.select("wavemeter_counters_passes")} == {1}
    for board, device in zip(boards, truth["devices"], strict=True):
        cells = [len(metrics.select(f"amdgpu_{event}_total", gpu=device["gpu"])) for event in ("sq_waves", "ta_busy", "gl2c_hit")]
        assert tuple(cells) == SHAPES[board]
        assert metrics.value("amdgpu_block_instances", gpu=device["gpu"], block="GL2C") == SHAPES[board][2]
        assert metrics.sum("amdgpu_sq_waves_total", gpu=device["gpu"]) == pytest.approx(2.5 * 2e6, rel=0.01)
    assert set(metrics.sum_by("amdgpu_ta_busy_total", "se", gpu=SECOND)) == {"0", "2", "3"}


def test_the_blocks_that_no_trace_covers_are_read_unit_by_unit(serve):
    custom = [{"name": f"my_{block}", "block": block, "id": 1} for block in ("tcp", "gl1a", "gl1c", "cpf")]
    counters = {"events": ["grbm_count", *(each["name"] for each in custom)], "custom": custom, "dimensions": EVERY_DIMENSION}
    exporter = serve("rx6800,rx7700xt", one_job("300ms"), config={"counters": counters})
    exporter.ctl("wait")
    assert_equal_to_truth(*final_counts(exporter))


def test_rdna2_counts_without_a_grbm_event_although_its_streams_add_one(serve):
    exporter = serve("rx6900xt", one_job("300ms"), config={"counters": {"events": ["sq_waves"]}})
    exporter.ctl("wait")
    metrics, _ = final_counts(exporter)
    assert metrics.sum("amdgpu_sq_waves_total") == pytest.approx(0.3 * 2e6, rel=1e-4)
    assert not metrics.select("amdgpu_grbm_count_total")


@pytest.mark.parametrize("driver", ["mainline_v2", "dkms", "dkms_0x28", "mainline", "none"])
def test_no_driver_is_harmed_and_no_series_is_wrong(serve, driver):
    exporter = serve(BOARDS, one_job("2500ms") | {"profiler_ioctl": driver})
    exporter.ctl("wait")
    metrics, truth = final_counts(exporter)

    assert truth["violations"] == []
    assert {board["performance_level"] for board in truth["boards"]} == {"auto"}
    everything = set(metrics.sum_by("amdgpu_event_info", "event", gpu=truth["devices"][2]["gpu"]))
    assert len(everything) == 14
    for device in truth["devices"]:
        published = shortfalls(metrics, device)
        for name, (lacking, _) in published.items():
            lost_a_window = metrics.value("amdgpu_event_dropped_windows_total", gpu=device["gpu"], event=name) > 0
            assert 0 <= lacking < (1 if lost_a_window else 0.005), (device["gpu"], name)
        if device["target"] == "gfx1030":
            blind = driver in ("mainline", "none")
            assert published.keys() == {name for name in everything if not (blind and name.startswith("sq_"))}
        else:
            assert published.keys() == (everything if driver == "mainline_v2" else ALWAYS_RIGHT)


def test_a_rocr_that_is_too_old_is_refused_with_the_version_that_is_needed(workspace):
    report = workspace.run("doctor", "--json", gpus="strix-halo,rx7900xtx", scenario={}, rocr="pinned", status=1).stdout
    [failed] = [check for check in json.loads(report)["checks"] if check["verdict"] == "fail"]
    assert (failed["check"], failed["gpu"], failed["reason"]) == ("rocr", FIRST, "old_rocr")
    assert "gfx1151 needs ROCr 7.2" in failed["detail"] and "--rocr.path" in failed["remedy"]

    report = workspace.run("doctor", "--json", gpus="rx6900xt,rx7900xtx", scenario={}, rocr="system", status=1).stdout
    [failed] = [check for check in json.loads(report)["checks"] if check["verdict"] == "fail"]
    assert (failed["gpu"], failed["reason"]) == (SECOND, "not_in_rocr") and "gfx1100 needs ROCr 5.5" in failed["detail"]


def test_the_self_test_passes(workspace):
    checks = json.loads(workspace.run("doctor", "--json", "--self-test", gpus=BOARDS, scenario={}).stdout)["checks"]

    def reasons(name):
        return [check["reason"] for check in checks if (check["check"], check["verdict"]) == (name, "ok")]

    for name in ("counts", "clock", "waves", "attribution", "free_running"):
        assert reasons(name) == ["ok"] * 6, checks
    assert reasons("saturation") == ["saturates"] * 4
    assert reasons("gfxoff") == ["kept"] * 2 + ["not_entered"] * 4
