"""A tenant whose work and VRAM are in a further KFD context, where its queue has the id of one in the primary."""

import os

import pytest

WAVES = "amdgpu_workload_sq_waves_total"
RATE, GIB = 2.0e6, 2**30
CONFIG = {"counters": {"events": ["sq_waves"]}}
IDLE = {"pod": "team/idle", "bursts": {"count": 0}, "queue": "0s"}


def nested(**keys):
    return {"pod": "team/nested", "context": "further", "vram": "1GiB", "rates": {"sq_waves": RATE}, **keys}


@pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
def test_its_queue_is_read_beside_the_primary_one_with_the_same_id(serve):
    tenant = nested(start="1s", bursts={"count": 4, "busy": "200ms", "idle": "100ms"})
    node = serve("mi210", {"clock": "manual", "tenants": [tenant, IDLE | {"queue": "200ms"}]}, config=CONFIG)
    node.ctl("go")
    node.ctl("wait")
    true = node.truth()["tenants"][0]
    folder = node.workspace.node / f"sysfs/class/kfd/kfd/proc/{true['pid']}"
    assert sorted(str(path.relative_to(folder)) for path in folder.glob("**/queues/*")) == ["context_0/queues/0", "queues/0"]

    metrics = node.wait_for(lambda m: m.sum(WAVES) == true["totals"]["sq_waves"]
                            and m.sum("amdgpu_workload_packets_total", pod="nested") == true["packets"]
                            and m.sum("amdgpu_workload_vram_bytes", pod="nested") >= GIB)
    assert metrics.sum(WAVES, pod="nested") == true["totals"]["sq_waves"]
    assert metrics.sum_by("wavemeter_activity_queues", "state") == {"known": 4, "opaque": 0, "unplaced": 0}


def test_without_ebpf_its_occupancy_tells_it_from_an_idle_neighbour(serve):
    node = serve("mi210", {"tenants": [nested(queue="before"), IDLE]}, config=CONFIG, flags=["--no-collector.ebpf"])
    before = node.wait_for(lambda m: m.sum(WAVES) > RATE and m.select("amdgpu_workload_vram_bytes", pod="idle"))
    after = node.wait_for(lambda m: m.sum(WAVES) > before.sum(WAVES) + RATE)
    assert after.sum(WAVES, pod="nested") - before.sum(WAVES, pod="nested") > 0.9 * (after.sum(WAVES) - before.sum(WAVES))
