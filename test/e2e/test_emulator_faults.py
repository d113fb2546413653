"""The faults that the emulator injects, as real ROCr meets them."""

import os
import subprocess

import pytest
from emulated_node import COUNT_GFX9_WAVES, COUNT_WAVES, DEVICE, ONE_BURST, SQ_SELECT, SQ_WAVES, at_unit, copy
from harness import is_alive, wait_until


def test_a_hung_gpu_runs_its_packets_once_it_recovers(boot):
    node = boot().with_queue()
    node.ctl("fault", "hang", 0)
    assert node.run(COUNT_WAVES, patience=0.3) == "pending"
    node.ctl("clear", "hang", 0)
    assert node.outcome() == "done"


@pytest.mark.parametrize("fault, report", [("queue-error", "queue error"), ("memory", "memory fault")])
def test_a_fault_reaches_rocr_and_spares_other_gpus(boot, fault, report):
    node = boot("rx9070xt:2").with_queue(0)
    node.ctl("fault", fault, 1)
    assert node.run(COUNT_WAVES) == "done"
    node.use(1)
    assert node.run(COUNT_WAVES) == report


@pytest.mark.parametrize("fault", ["reset", "profiler"])
def test_a_reset_or_another_profiler_takes_the_selects(boot, fault):
    node = boot().with_queue()
    results = node.allocate([0])
    read_select = at_unit(0, copy(SQ_SELECT, results))
    node.run(COUNT_WAVES + read_select)
    assert node.read(results, 1) == [SQ_WAVES]
    node.ctl("fault", fault, 0)
    if fault == "reset":
        wait_until(lambda: node.heard() == ["reset"])
        node.outcome()
    assert node.run(read_select) == "done"
    assert node.read(results, 1) != [SQ_WAVES]


def test_a_board_vanishes_and_another_appears(boot):
    node = boot("mi210,rx9070xt", absent=[1], tenants=[{"pod": "a/b"}]).with_queue()
    node.ctl("fault", "vanish", 0)
    node.ctl("clear", "vanish", 1)
    assert node.run(COUNT_GFX9_WAVES, patience=0.3) == "pending"
    assert sorted(os.listdir(node.dir / "sysfs/class/drm")) == ["card2", "renderD129"]
    assert "gfx_target_version 120001" in node.cat("class/kfd/kfd/topology/nodes/1/properties")
    wait_until(lambda: not is_alive(node.truth()["tenants"][0]["pid"]))


@pytest.mark.parametrize("fault, gpus", [("render-eperm", 1), ("render-eacces", None)])
def test_rocr_meets_a_refused_render_node(boot, fault, gpus):
    node = boot("rx9070xt:2")
    node.ctl("fault", fault, 0)
    assert node.start() == gpus


def test_a_refused_topology_is_still_open_to_tenants(boot):
    node = boot(topology="refused", tenants=[{"pod": "a/b", **ONE_BURST}])
    assert node.cat("class/kfd/kfd/topology/nodes/1/properties", status=1) == ""
    assert node.start() in (0, None)
    node.ctl("wait")
    assert node.truth()["tenants"][0]["done"]


def test_a_sensor_read_blocks_until_cleared(boot):
    node = boot()
    node.ctl("fault", "sysfs-block", 0)
    reader = subprocess.Popen(node.words("join", "cat", node.dir / "sysfs" / DEVICE / "gpu_busy_percent"), env=node.env)
    with pytest.raises(subprocess.TimeoutExpired):
        reader.wait(0.5)
    node.ctl("clear", "sysfs-block", 0)
    assert reader.wait(30) == 0


def test_repartitioning_fails_while_a_process_holds_kfd(boot):
    node = boot("mi300x")
    node.ctl("repartition", 0, "cpx")
    assert node.start() == 8
    assert "busy" in node.ctl("repartition", 0, "spx", status=1).stderr
    node.ctl("repartition", 0, "spx", "force")
    assert [device["partition"] for device in node.truth()["devices"]] == [None]
    assert node.cat(f"{DEVICE}/current_compute_partition") == "SPX"
