"""Takes the figures of docs/performance.md. Run it through scripts/bench, which builds what it needs."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import coverage, product, recording, scaling, serving, store, tenants
from .table import Table

PARTS: dict[str, Callable[[], Iterator[Table]]] = {
    "scrape": serving.cost_per_scrape,
    "live": serving.cost_of_a_live_scrape,
    "stalled": serving.stalled_clients,
    "accounting": scaling.accounting,
    "queues": scaling.queues,
    "node": lambda: product.footprint(pods=8, cpu_target=0.01, memory_target=64, steady=True),
    "bursts": lambda: product.footprint(pods=8, cpu_target=0.01, memory_target=64),
    "shared": lambda: product.footprint(pods=64, cpu_target=0.10),
    "dispatches": product.dispatches,
    "recording": recording.record_and_report,
    "clearing": coverage.busy_radeon,
    "scrapers": product.ten_scrapers,
    "bill": store.a_months_bill,
    "writes": store.a_days_writes,
    "hooks": tenants.hooks,
    "boards": tenants.boards,
}


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else platform.machine()
    return f"{os.cpu_count()} x {cpu}, Linux {platform.release()}, load average {os.getloadavg()[0]:.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", epilog="It ends with status 1 if a target is missed.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--baseline", metavar="PROGRAM", help="compare the CPU time with that of another wavemeter")
    arguments = parser.parse_args()
    if arguments.baseline:
        PARTS["baseline"] = lambda: product.against_a_baseline(arguments.baseline)
    names = arguments.parts or (["baseline"] if arguments.baseline else list(PARTS))
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]}; there are {', '.join(PARTS)}")

    print(machine(), flush=True)
    missed = False
    for name in names:
        for table in PARTS[name]():
            print(f"\n{table}", flush=True)
            missed |= table.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
