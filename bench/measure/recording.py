"""What record takes while a tenant dispatches, and how report grows with its file."""

import json
import select
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Workspace, children_of, program, wait_until
from harness.processes import Background

from .meters import MIB, cpu_seconds, cpu_seconds_by_thread, memory_mib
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
    words = [program("wavemeter"), "report", "--json", str(file)]
    # It waits at the small pipe with its work done. Its ru_maxrss would include this process's memory.
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, pipesize=4096) as command:
        select.select([command.stdout], [], [])
        cpu, memory = cpu_seconds(command.pid), memory_mib(command.pid, "VmHWM")
        return cpu, memory, sum(json.loads(line)["launches"] for line in command.communicate()[0].splitlines())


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
        file = files.path / "wavemeter.data"
        for board in ["rx9070xt", "mi300x"]:
            with Workspace() as workspace:
                share, memory, growth = record(workspace, board, file)
            seconds = json.loads(file.read_text().splitlines()[-1])["time"]
            recording.add(f"`{board}`", recording.at_least(report(file)[2] / seconds, 95_000, "{:,.0f}"),
                          recording.at_most(share, 0.05, "{:.1%}"), f"{memory:.0f}", recording.at_most(growth, 1, "{:.1f}"),
                          f"{file.stat().st_size / 1024 / seconds:.0f}")
        yield recording
        sizes = {copies: files.path / f"{copies}.data" for copies in [3, 30]}
        for copies, longer in sizes.items():
            repeat(file, copies, longer)
        # They take turns, so that a change of load meets both. Other load only adds time, so the least run counts.
        least = [min(runs) for runs in zip(*([report(longer) for longer in sizes.values()] for _ in range(5)))]
        for longer, (cpu, memory, _) in zip(sizes.values(), least):
            ratio = reporting.at_most(cpu / least[0][0], 12, "{:.1f}x")
            reporting.add(f"{longer.stat().st_size / MIB:.1f}", f"{cpu:.2f}", ratio, reporting.at_most(memory, 64, "{:.0f}"))
    yield reporting
