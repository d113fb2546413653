"""What the kernel and Google Benchmark say that a program has used."""

import json
import re
import subprocess
import time
from pathlib import Path
from typing import Any

from harness import BUILD

MIB = 2**20
PROGRAMS: Path = BUILD / "bench"


def cpu_seconds(pid: int) -> float:
    """User and system time, also of threads that have ended."""
    return time.clock_gettime((~pid << 3) | 2)  # as clock_getcpuclockid() makes it


def cpu_seconds_by_thread(pid: int) -> dict[str, float]:
    """By name. Threads that have ended are under the empty name."""
    seconds: dict[str, float] = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        name = (task / "comm").read_text().strip()
        seconds[name] = seconds.get(name, 0) + int((task / "schedstat").read_text().split()[0]) / 1e9
    return {**seconds, "": cpu_seconds(pid) - sum(seconds.values())}


def memory_mib(pid: int, field: str) -> float:
    """A field of /proc/PID/status, such as VmRSS, or VmHWM for its peak."""
    return int(re.findall(rf"^{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)[0]) / 1024


def reset_peak_memory(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def run_benchmark(name: str, repetitions: int) -> dict[tuple[int, ...], list[dict[str, Any]]]:
    """Each case's runs, by its arguments. Cases take turns, so that a change of load meets them all."""
    flags = [f"--benchmark_repetitions={repetitions}", "--benchmark_enable_random_interleaving=true"]
    output = subprocess.check_output([str(PROGRAMS / name), "--benchmark_format=json", *flags])
    cases: dict[tuple[int, ...], list[dict[str, Any]]] = {}
    for run in json.loads(output)["benchmarks"]:
        if run.get("error_occurred"):
            raise RuntimeError(f"{name}: {run['error_message']}")
        if run["run_type"] == "iteration":
            arguments = re.findall(r":(\d+)", run["name"].partition("/iterations")[0])
            cases.setdefault(tuple(map(int, arguments)), []).append(run)
    return dict(sorted(cases.items()))
