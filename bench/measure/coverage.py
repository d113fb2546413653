"""How much of an always-busy Radeon's work is counted, although its 32-bit cells must be cleared again and again."""

from collections.abc import Iterator

from counting import final_counts, shortfalls
from harness import Exporter

from .table import Table


def busy_radeon() -> Iterator[Table]:
    table = Table("rx9070xt, always busy for a minute, with a READ of 0.4 ms", "Measure", "Value")
    with Exporter("rx9070xt", {"tenants": [{"pod": "team/trainer", "queue": "before"}]}, quiet=True) as node:
        node.wait_for(lambda m: m.sum("amdgpu_event_seconds_total", event="sq_waves") >= 60, "a minute", timeout=120)
        metrics, truth = final_counts(node)
    [device] = truth["devices"]
    lacking = shortfalls(metrics, device)
    table.add("Default events with series", table.at_least(len(lacking), len(device["events"]), "{}"))
    table.add("Clearings", device["starts"] - 1)
    table.add("Worst total's error", table.at_most(max(abs(counts) for counts, _ in lacking.values()), 0.005, "{:.2%}"))
    table.add("Least time counted", table.at_least(1 - max(time for _, time in lacking.values()), 0.995, "{:.2%}"))
    yield table
