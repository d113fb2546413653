"""What job records cost: to add up, and to write."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, program

from .meters import MIB, PROGRAMS
from .product import GPUS, node_with
from .table import Table

RECORDS = 1_000_000
SAVE_PERIOD = 8
SAVES = 45  # the kernel writes the log's index back only every 30 s or so
DAY = 86_400


def add_up(folder: str) -> tuple[float, float, float]:
    """Wall and CPU seconds, and the peak of resident MiB."""
    words = [program("wavemeter"), "jobs", "--path.state", folder, "--since=2026-10", "--until=2026-11", "--by=namespace", "--json"]
    began = time.monotonic()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as command:
        rows = [json.loads(line) for line in command.stdout or ()]
        usage = os.wait4(command.pid, 0)[2]
    if sum(row["records"] for row in rows) != RECORDS:
        raise RuntimeError("the bill lacks records")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def a_months_bill() -> Iterator[Table]:
    table = Table(f"--by namespace over {RECORDS:,} records", "Store (MiB)", "Wall time (s)", "CPU (s)", "Peak resident (MiB)")
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        subprocess.run([str(PROGRAMS / "fill_store"), folder, str(RECORDS)], check=True)
        wall, cpu, memory = min(add_up(folder) for _ in range(5))
        size = Path(folder, "wavemeter.db").stat().st_size / MIB
    table.add(f"{size:.0f}", table.at_most(wall, 2, "{:.2f}"), f"{cpu:.2f}", table.at_most(memory, 64, "{:.0f}"))
    yield table


def bytes_written(pid: int) -> list[int]:
    """By the store's thread: as it asked for, and in whole pages of the file system."""
    [task] = [task for task in Path(f"/proc/{pid}/task").iterdir() if (task / "comm").read_text() == "store\n"]
    return [int(count) for count in re.findall(r"^(?:wchar|write_bytes): (\d+)", (task / "io").read_text(), re.MULTILINE)]


def megabytes_a_day(pods: int) -> list[float]:
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, node_with(pods, flags=["--path.state", folder]) as node:
        time.sleep(2 * SAVE_PERIOD)
        before, seconds = bytes_written(node.pid), SAVES * SAVE_PERIOD
        time.sleep(seconds)
        return [(now - then) * DAY / seconds / 1e6 for now, then in zip(bytes_written(node.pid), before)]


def a_days_writes() -> Iterator[Table]:
    table = Table(f"Writes of a day on {GPUS} x MI300X, from {SAVES} saves", "Pods", "Asked for (MB)", "In pages (MB)")
    targets = {GPUS: 100.0, 8 * GPUS: float("inf")}
    with ThreadPoolExecutor() as pool:
        for (pods, target), (asked, paged) in zip(targets.items(), pool.map(megabytes_a_day, targets)):
            table.add(pods, f"{asked:.0f}", table.at_most(paged, target, "{:.0f}"))
    yield table
