"""How well pods that are always busy are told apart. scripts/accuracy runs this for more seeds, on every combination of
board and read index, and prints the table of docs/attribution.md.
"""

import collections
import itertools
import os
import random
import statistics

import pytest
from accuracy import JOULES, Row, judge, scrape_after, start

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")]

SEEDS = int(os.environ.get("WAVEMETER_SEEDS", "0"))
BOARDS, READ_INDICES = ("rx9070xt", "mi300x"), ("at_completion", "at_launch")
EVENTS = ("sq_waves", "sq_insts_valu", "gl2c_miss")
IDLE_SECONDS, BUSY_SECONDS = 4, 30
VARYING = "Two pods at 10:1, load varying, costs 5:1"


def kernel(name, milliseconds, waves, cost):
    rates = {"sq_waves": waves, "sq_insts_valu": waves * 200 * cost, "gl2c_miss": waves * 20 * cost}
    return {"name": name, "packet": f"{milliseconds:.3f}ms", "rates": rates, "watts": waves * cost}


def pod(name, kernels, **more):
    return {"pod": f"team/{name}", "start": f"{IDLE_SECONDS}s", "kernels": kernels, **more}


def with_watts(pods):
    """In all, they draw about as much as a Radeon may."""
    total = sum(statistics.mean(kernel["watts"] for kernel in each["kernels"]) for each in pods)
    for kernel in (kernel for each in pods for kernel in each["kernels"]):
        kernel["watts"] *= 250 / total
    return pods


def loads(dice):
    """Each has a rhythm of its own."""
    for each, count in zip(dice.sample(range(500, 1200, 70), 4), dice.sample(range(3, 7), 4)):
        steps = [1, 0.3, *(round(dice.uniform(0.3, 1), 2) for _ in range(count - 2))]
        yield {"steps": dice.sample(steps, count), "each": f"{each}ms"}


def rows_for(board, seed):
    dice = random.Random(f"{board} {seed}")

    def pair(varying, heavy={}, light={}):
        costs = dice.choice([(2, 10), (2, 10), (5, 1)])
        return [pod(name, [kernel("step", dice.uniform(2, 20), waves, cost)], **({"load": load} if varying else {}), **more)
                for name, waves, cost, load, more in zip(("heavy", "light"), (1e7, 1e6), costs, loads(dice), (heavy, light))]

    def four():
        return [pod(f"pod{number}", [kernel(name, dice.uniform(1, 6), waves * dice.uniform(0.5, 2), cost * dice.uniform(0.5, 2))
                                     for name in ("gemm", "softmax", "norm")], load=load)
                for number, (waves, cost, load) in enumerate(zip((1e7, 5e6, 2e6, 1e6), dice.sample((1, 2, 3, 5), 4), loads(dice)))]

    turns = {"bursts": {"busy": "20ms", "idle": "20ms"}, "contention": 0}
    rows = [
        Row(VARYING, pair(True), dict(zip((*EVENTS, JOULES), (0.01, 0.05, 0.08, 0.10))), board),
        Row("Four pods, three kernels each", four(), dict(zip((*EVENTS, JOULES), (0.02, 0.08, 0.12, 0.15))), board),
        Row("Two steady pods at 10:1", pair(False), {"sq_waves": 0.01}, board),
        Row("Turns of 20 ms", pair(False, turns, {**turns, "start": f"{IDLE_SECONDS}.02s"}), {"sq_waves": 0.01}, board),
    ]
    rows = [row._replace(tenants=with_watts(row.tenants)) for row in rows]
    older = [row._replace(title=f"{row.title}; older than the exporter",
                          tenants=[{**tenant, "queue": "before"} for tenant in row.tenants]) for row in rows]
    return rows + older if SEEDS else [rows[0], rows[1], rows[2 + BOARDS.index(board)], older[0]]


def measure(serve, seed, kinds):
    """Yields each row, with its outcomes by event. The nodes run side by side."""
    nodes = [(rows := rows_for(board, seed), start(serve, rows, read_index)) for board, read_index in kinds]
    for _, node in nodes:
        node.ctl("go")
    scrape_after(nodes[-1][1], IDLE_SECONDS + BUSY_SECONDS)
    for _, node in nodes:
        for tenant in node.truth()["tenants"]:
            node.ctl("remove", tenant["name"])
    scrape_after(nodes[-1][1], 7)  # for the last step of energy
    for rows, node in nodes:
        metrics, truth = node.scrape(), node.truth()
        node.stop()
        for row, device in zip(rows, truth["devices"], strict=True):
            yield row, {event: judge(metrics, truth, device, event) for event in (*EVENTS, JOULES)}


def test_busy_pods_are_told_apart_and_say_how_surely(serve):
    if SEEDS:
        rounds = [(seed, [(board, index) for board in BOARDS]) for seed, index in itertools.product(range(SEEDS), READ_INDICES)]
    else:
        rounds = [(0, list(zip(BOARDS, READ_INDICES)))]
    runs = [run for seed, kinds in rounds for run in measure(serve, seed, kinds)]

    by_title = collections.defaultdict(list)
    for row, outcomes in runs:
        by_title[row.title].append(outcomes)
    print(f"\n| Scenario (worst of its runs) | Runs | {' | '.join((*EVENTS, JOULES))} | Uncertain |")
    for title, all_outcomes in by_title.items():
        wrong = (f"{max(each[event].wrong for each in all_outcomes):.2%}" for event in (*EVENTS, JOULES))
        uncertain = (f"{max(each[event].uncertain for each in all_outcomes):.1%}" for event in EVENTS)
        print(f"| {title} | {len(all_outcomes)} | {' | '.join(wrong)} | {', '.join(uncertain)} |")
    covered = sum(all(outcomes[event].covered for event in EVENTS) for _, outcomes in runs)
    print(f"The error was within the uncertain part in {covered} of {len(runs)} runs.")

    missed = []
    for row, outcomes in runs:
        where = f"{row.title}, on {row.board}"
        missed += [f"{where}: {outcomes[event].wrong:.2%} of {event} is wrong"
                   for event, limit in row.limits.items() if outcomes[event].wrong > limit]
        missed += [f"{where}: {outcomes[event].uncertain:.0%} of {event} is uncertain"
                   for event in EVENTS if row.title.startswith(VARYING) and outcomes[event].uncertain >= 0.3]
    assert not missed, "\n".join(missed)
    assert covered >= 0.95 * len(runs)
