"""What record takes while a tenant dispatches, and how report grows with its file."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Workspace, children_of, program, wait_until
from harness.processes import Background

from .meters import MIB, cpu_seconds_by_thread, memory_mib
from .product import EMULATOR_THREAD
from .table import Table

SECONDS = 30
WARM_UP = 10
KERNELS = [{"name": f"kernel{number}", "packet": "10us"} for number in range(20)]


def cpu_of(pids: list[int]) -> float:
    return sum(used for pid in pids for name, used in cpu_seconds_by_thread(pid).items() if name != EMULATOR_THREAD)


def record(workspace: Workspace, board: str, file: Path) -> tuple[float, float, float]:
    """The share of a core, with the sampler's; the recorder's resident MiB, and how much that grew after the warm-up."""
    words = [*workspace.emulator(board, {"tenants": [{"pod": "team/measured", "kernels": KERNELS}]}), program("wavemeter")]
    node = Background([*words, "record", "-a", "-o", file], workspace.write("log", ""), workspace.environment(emulated=True))
    try:
        node.wait_for_log("Recording")
        [recorder] = children_of(node.popen.pid, "wavemeter")
        pids = [recorder, *wait_until(lambda: children_of(recorder, "wavemeter-sampler"), "the sampler")]
        time.sleep(WARM_UP)
        before, memory, start = cpu_of(pids), memory_mib(recorder, "VmRSS"), time.monotonic()
        time.sleep(SECONDS)
        share = (cpu_of(pids) - before) / (time.monotonic() - start)
        return share, memory_mib(recorder, "VmRSS"), memory_mib(recorder, "VmRSS") - memory
    finally:
        node.stop()


def report(file: Path) -> tuple[float, float, int]:
    """CPU seconds, the peak of resident MiB, and the launches."""
    with subprocess.Popen([program("wavemeter"), "report", "--json", file], stdout=subprocess.PIPE, text=True) as command:
        launches = sum(json.loads(line)["launches"] for line in command.stdout or ())
        usage = os.wait4(command.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, launches


def repeat(source: Path, copies: int, into: Path) -> None:
    """Makes a recording that goes through the windows of another that many times."""
    header, *entries = map(json.loads, source.read_text().splitlines())
    end = entries.pop()["time"]
    timed = [entry for entry in entries if entry["entry"] in ("window", "energy")]
    with into.open("w") as file:
        file.write(" " * 99 + "\n")
        for copy in range(copies):
            for entry in timed if copy else entries:
                times = {key: round(entry[key] + copy * (end + 1), 6) for key in ("begin", "end", "until") if key in entry}
                print(json.dumps({**entry, **times}, separators=(",", ":")), file=file)
        print(json.dumps({"entry": "end", "time": copies * (end + 1)}), file=file)
        header["bytes"] = file.tell()
        file.seek(0)
        file.write(json.dumps(header, separators=(",", ":")))


def record_and_report() -> Iterator[Table]:
    columns = ["Board", "Launches a second", "Share of a core", "Resident (MiB)", f"Growth in {SECONDS} s (MiB)", "File (KiB/s)"]
    recording = Table(f"Recording a tenant with {len(KERNELS)} kernels", *columns)
    reporting = Table("Reporting", "File (MiB)", "CPU (s)", "Growth", "Peak resident (MiB)")
    with Workspace() as files:
        file, longer = files.path / "wavemeter.data", files.path / "longer.data"
        for board in ["rx9070xt", "mi300x"]:
            with Workspace() as workspace:
                share, memory, growth = record(workspace, board, file)
            seconds = json.loads(file.read_text().splitlines()[-1])["time"]
            recording.add(f"`{board}`", recording.at_least(report(file)[2] / seconds, 95_000, "{:,.0f}"),
                          recording.at_most(share, 0.05, "{:.1%}"), f"{memory:.0f}", recording.at_most(growth, 1, "{:.1f}"),
                          f"{file.stat().st_size / 1024 / seconds:.0f}")
        yield recording
        least = 0.0
        for copies in [3, 30]:
            repeat(file, copies, longer)
            cpu, memory, _ = min(report(longer) for _ in range(3))
            growth_cell = reporting.at_most(cpu / least, 12, "{:.1f}x") if least else ""
            reporting.add(f"{longer.stat().st_size / MIB:.1f}", f"{cpu:.2f}", growth_cell, reporting.at_most(memory, 64, "{:.0f}"))
            least = least or cpu
    yield reporting
