"""How the work of a window grows with workloads and queues."""

import os
from collections.abc import Iterator
from typing import Any

from .meters import run_benchmark
from .table import Table

Runs = list[dict[str, Any]]


def growth_cells(table: Table, runs: Runs, smallest: Runs) -> list[str]:
    """Time and heap, each with its ratio to the smallest case's. Other load only adds time, so the least run counts."""
    cells = []
    for field, unit in [("cpu_time", 1000), ("heap_bytes", 1024)]:
        value, base = (min(run[field] for run in case) for case in (runs, smallest))
        cells += [f"{value / unit:,.0f}", "" if runs is smallest else table.at_most(value / base, 12, "{:.1f}x")]
    return cells


def accounting() -> Iterator[Table]:
    columns = ["Pods", "Busy spans each", "CPU (us)", "Growth", "Heap (KiB)", "Growth", "Allocations"]
    table = Table("Accounting for one window of one MI300X", *columns)
    cases = run_benchmark("accounting", repetitions=5)
    for arguments, runs in cases.items():
        allocations = table.at_most(sum(run["allocations"] for run in runs), 0, "{:.0f}")
        table.add(*arguments, *growth_cells(table, runs, cases[min(cases)]), allocations)
    yield table


def queues() -> Iterator[Table]:
    if os.geteuid() != 0:
        yield Table("Following queues", "Not measured: loading probes needs root")
        return
    columns = ["Processes", "Queues each", "CPU (us)", "Growth", "Heap (KiB)", "Growth"]
    table = Table("Following the queues of a shared GPU for 100 ms", *columns)
    cases = run_benchmark("queues", repetitions=3)
    for arguments, runs in cases.items():
        table.add(*arguments, *growth_cells(table, runs, cases[min(cases)]))
    yield table
