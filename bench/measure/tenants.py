"""What the product takes from the node's other processes and from each GPU."""

import subprocess
from collections.abc import Iterator

from harness import Exporter, wait_until

from .meters import MIB, PROGRAMS
from .table import Table

BOARDS = ["rx9070xt", "rx9070", "rx9060xt", "vega64", "mi50", "mi100", "mi210", "mi300x", "mi300x-cpx"]


def hooks() -> Iterator[Table]:
    table = Table("Cost per system call (ns)", "Hook", "Call", "Without", "With", "Added")
    for hook in ["fexit", "tracepoint"]:
        done = subprocess.run([PROGRAMS / "system_calls", hook], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            table.add(hook, f"not measured: {done.stderr.strip()}", "", "", "")
        for call, without, attached in map(str.split, done.stdout.splitlines()):
            table.add(hook, call, without, attached, int(attached) - int(without))
    yield table


def measure_board(board: str) -> list[object]:
    with Exporter(board, {"tenants": [{"process": "trainer", "gpu": "all"}]}, quiet=True) as node:

        def truth_after(reads: int) -> dict[str, list[dict[str, int]]]:
            def enough() -> object:
                truth = node.truth()
                return truth if all(device["reads"] >= reads for device in truth["devices"]) else None

            return dict(wait_until(enough, f"{reads} reads"))

        first = truth_after(3)
        last = truth_after(first["devices"][0]["reads"] + 10)
        sampler = next(process for process in last["processes"] if process["pid"] == node.sampler_pid)
    pairs = zip(first["devices"], last["devices"])
    dwords = sum((new["dwords"] - old["dwords"]) / (new["reads"] - old["reads"]) for old, new in pairs)
    memory = [f"{sampler[kind] / MIB:.1f}" for kind in ["vram_bytes", "gtt_bytes", "userptr_bytes"]]
    return [f"{dwords:,.0f}", *memory, sampler["queues"]]


def boards() -> Iterator[Table]:
    columns = ["Board", "Dwords per window", "VRAM (MiB)", "GTT (MiB)", "Pinned host memory (MiB)", "Queue slots"]
    table = Table("What the sampler takes of one board, with the default events", *columns)
    for board in BOARDS:
        table.add(f"`{board}`", *measure_board(board))
    yield table
