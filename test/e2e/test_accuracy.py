"""How many of a shared GPU's waves go to the wrong pod, where pods work in bursts. With -s, this prints the table of
docs/attribution.md.
"""

import os

import pytest
from accuracy import Row, judge, scrape_after, share_of_method, start
from harness import wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")

HEAVY, LIGHT = 2.0e7, 2.0e6
# Milliseconds. A period that is no multiple of a window makes turns fall on every part of one.
BUSY, PERIOD = 400, 807


def pod(name, rate, start=0, busy=BUSY, period=PERIOD, **more):
    """Ten busy seconds in all."""
    bursts = {"count": 25 * BUSY // busy, "busy": f"{busy}ms", "idle": f"{period - busy}ms"}
    return {"pod": f"team/{name}", "start": f"{1000 + start}ms", "bursts": bursts, "rates": {"sq_waves": rate}, **more}


def pair(offset, **timing):
    return [pod("heavy", HEAVY, **timing), pod("light", LIGHT, offset, **timing)]


def at_most(limit):
    return {"sq_waves": limit}


# Two processes of one name are one workload. One spins; the other holds an idle queue, so it could be given a share.
BURNER = [
    {"process": "burner", "gpu": "none", "start": "1s", "bursts": {"count": 1, "busy": "20s"}, "burn_cpu": True},
    {"process": "burner", "start": "1s", "bursts": {"count": 0}},
]

AT_COMPLETION = [
    Row("One pod per GPU", [pod("alone", HEAVY)], at_most(0)),
    Row("Two pods taking turns", pair(403), at_most(0.02)),
    Row("Each overlaps the other for half its time", pair(200), at_most(0.05)),
    Row("A pod sleeps while another process burns the CPU", [pod("sleeper", HEAVY, packet="400ms"), *BURNER], at_most(0.02)),
]
AT_LAUNCH = [
    Row("Taking turns, read index at launch", pair(403), at_most(0.02)),
    Row("The same, each turn one kernel", pair(403, packet="400ms"), at_most(0.02)),
    Row("Overlapping, read index at launch", pair(200), at_most(0.05)),
]
WITHOUT_EBPF = [
    Row("Taking turns, no eBPF", pair(403)),
    Row("The same on GFX9, which reports CU occupancy", pair(403), board="mi210"),
]


def results(node):
    wait_until(lambda: all(t["done"] for t in node.truth()["tenants"] if t["kind"] == "pod"), timeout=180, interval=0.5)
    truth = node.truth()
    metrics = scrape_after(node, 2.5)
    for device in truth["devices"]:
        outcome = judge(metrics, truth, device, "sq_waves")
        made = sum(t["totals"]["sq_waves"] for t in truth["tenants"] if t["device"] == device["index"])
        assert sum(outcome.shares.values()) == pytest.approx(made, rel=1e-4)
        yield outcome, share_of_method(metrics, device, "estimated")


@pytest.mark.slow
def test_the_accuracy_table(serve):
    only_waves = ["--counters.events", "sq_waves"]
    nodes = [
        (AT_COMPLETION, start(serve, AT_COMPLETION, "at_completion", only_waves)),
        (AT_LAUNCH, start(serve, AT_LAUNCH, "at_launch", only_waves)),
        (WITHOUT_EBPF, start(serve, WITHOUT_EBPF, "at_completion", [*only_waves, "--no-collector.ebpf"])),
    ]
    for rows, node in nodes:
        assert (node.scrape().reason("ebpf") == "ok") == (rows is not WITHOUT_EBPF)
    for _, node in nodes:
        node.ctl("go")
    table = [(row, *result) for rows, node in nodes for row, result in zip(rows, results(node), strict=True)]

    print("\n| Scenario | Misattributed | Limit | Uncertain | Active time that is `estimated` |")
    for row, outcome, estimated in table:
        limit = f"{row.limits['sq_waves']:.0%}" if row.limits else "none"
        print(f"| {row.title} | {outcome.wrong:.2%} | {limit} | {outcome.uncertain:.1%} | {estimated:.0%} |")
    for row, outcome, estimated in table:
        if row.limits:
            assert outcome.wrong <= row.limits["sq_waves"], f"{row.title}: {outcome}"
        else:
            assert estimated > outcome.wrong and outcome.covered, f"{row.title}: a guess must be labelled as one"
        if BURNER[0] in row.tenants:
            assert outcome.shares["burner"] == 0
