"""How much of a shared GPU's count goes to the wrong pod. With -s, this prints the table of docs/attribution.md.

Each row has a GPU of its own, and all run side by side.
"""

import os
from typing import NamedTuple

import pytest
from harness import wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")

WAVES = "amdgpu_workload_sq_waves_total"
ACTIVE = "amdgpu_workload_active_seconds_total"
COUNTED = "amdgpu_event_seconds_total"
HEAVY, LIGHT = 2.0e7, 2.0e6
# Milliseconds. A period that is no multiple of a window makes turns fall on every part of one.
BUSY, PERIOD = 400, 807


class Row(NamedTuple):
    title: str
    tenants: list
    limit: float | None = None
    board: str = "rx9070xt"


def pod(name, rate, start=0, busy=BUSY, period=PERIOD, **more):
    """Ten busy seconds in all."""
    bursts = {"count": 25 * BUSY // busy, "busy": f"{busy}ms", "idle": f"{period - busy}ms"}
    return {"pod": f"team/{name}", "start": f"{1000 + start}ms", "bursts": bursts, "rates": {"sq_waves": rate}, **more}


def pair(offset, **timing):
    return [pod("heavy", HEAVY, **timing), pod("light", LIGHT, offset, **timing)]


# Two processes of one name are one workload. One spins; the other holds an idle queue, so it could be given a share.
BURNER = [
    {"process": "burner", "gpu": "none", "start": "1s", "bursts": {"count": 1, "busy": "20s"}, "burn_cpu": True},
    {"process": "burner", "start": "1s", "bursts": {"count": 0}},
]

AT_COMPLETION = [
    Row("One pod per GPU", [pod("alone", HEAVY)], 0),
    Row("Two pods taking turns", pair(403), 0.02),
    Row("Each overlaps the other for half its time", pair(200), 0.05),
    Row("A pod sleeps while another process burns the CPU", [pod("sleeper", HEAVY, packet="400ms"), *BURNER], 0.02),
    Row("Both always busy", pair(0, period=BUSY)),
    Row("Turns of 20 ms", pair(20, busy=20, period=40)),
]
AT_LAUNCH = [
    Row("Taking turns, read index at launch", pair(403), 0.10),
    Row("The same, each turn one kernel", pair(403, packet="400ms")),
    Row("Overlapping, read index at launch", pair(200)),
]
WITHOUT_EBPF = [
    Row("Taking turns, no eBPF", pair(403)),
    Row("The same on GFX9, which reports CU occupancy", pair(403), board="mi210"),
]


def start(serve, rows, read_index="at_completion", flags=()):
    tenants = [{"gpu": gpu, **tenant} for gpu, row in enumerate(rows) for tenant in row.tenants]
    for tenant in tenants:
        if "pod" in tenant:
            tenant["pod"] += f"-{tenant['gpu']}"
    scenario = {"read_index": read_index, "clock": "manual", "tenants": tenants}
    node = serve(",".join(row.board for row in rows), scenario, flags=[*flags, "--counters.events", "sq_waves"])
    node.wait_for(lambda m: len(m.sum_by("amdgpu_sq_waves_total", "gpu")) == len(rows), "every GPU to count")
    return node


def results(node):
    """For each GPU: the part that was misattributed, the part of the active time that was estimated, and the shares."""
    wait_until(lambda: all(t["done"] for t in node.truth()["tenants"] if t["kind"] == "pod"), timeout=180, interval=0.5)
    truth = node.truth()
    ended = node.scrape().sum_by(COUNTED, "gpu")
    metrics = node.wait_for(lambda m: all(m.sum(COUNTED, gpu=gpu) > seconds + 2.5 for gpu, seconds in ended.items()))
    for device in truth["devices"]:
        tenants = [t for t in truth["tenants"] if t["device"] == device["index"]]
        true = {t["pod"] or t["name"]: t["totals"].get("sq_waves", 0) for t in tenants}
        found = metrics.sum_by(WAVES, ("pod", "name", "kind"), gpu=device["gpu"])
        shares = {next(filter(None, who)): count for who, count in found.items()}
        total = metrics.sum("amdgpu_sq_waves_total", gpu=device["gpu"])
        assert sum(shares.values()) == total == pytest.approx(sum(true.values()), rel=1e-4)
        # Each cell rounds down, so the truth is scaled to what the device counted.
        errors = (abs(shares.get(who, 0) / total - true.get(who, 0) / sum(true.values())) for who in {*true, *shares})
        estimated = metrics.sum(ACTIVE, gpu=device["gpu"], method="estimated") / metrics.sum(ACTIVE, gpu=device["gpu"])
        yield sum(errors) / 2, estimated, shares


@pytest.mark.slow
def test_the_accuracy_table(serve):
    nodes = [
        (AT_COMPLETION, start(serve, AT_COMPLETION)),
        (AT_LAUNCH, start(serve, AT_LAUNCH, "at_launch")),
        (WITHOUT_EBPF, start(serve, WITHOUT_EBPF, flags=["--no-collector.ebpf"])),
    ]
    for rows, node in nodes:
        assert (node.scrape().reason("ebpf") == "ok") == (rows is not WITHOUT_EBPF)
    for _, node in nodes:
        node.ctl("go")
    table = [(row, *result) for rows, node in nodes for row, result in zip(rows, results(node), strict=True)]

    print("\n| Scenario | Misattributed | Limit | Active time that is `estimated` |")
    for row, wrong, estimated, _ in table:
        limit = "none" if row.limit is None else f"{row.limit:.0%}"
        print(f"| {row.title} | {wrong:.2%} | {limit} | {estimated:.0%} |")
    for row, wrong, estimated, shares in table:
        if row.limit is None:
            assert estimated > wrong, f"{row.title}: a guess must be labelled as one"
        else:
            assert wrong <= row.limit, f"{row.title}: {shares}"
        if BURNER[0] in row.tenants:
            assert shares["burner"] == 0
