"""The cost of a scrape, against prometheus-cpp's Registry and Exposer serving the same series."""

import contextlib
import gzip
import itertools
import socket
import statistics
import time
import urllib.parse
from collections.abc import Iterator
from typing import NamedTuple

from harness import OPENMETRICS, Metrics, Workspace, fetch
from harness.processes import Background

from .meters import PROGRAMS, cpu_seconds, cpu_seconds_by_thread, memory_mib, reset_peak_memory
from .product import AS_PROMETHEUS, GPUS, node_with
from .table import Table

# GPUs and pods, in pairs of which the second is the first ten times over. A pod's labels make its lines long.
PAIRS = [((6, 6), (60, 60)), ((4, 13), (40, 130))]
CPU_TARGETS = {"gzip": 10, "identity": 25}
ROUNDS = 21
LIVE_ROUNDS, LIVE_SCRAPES = 7, 6


class Server:
    def __init__(self, running: contextlib.ExitStack, *command: object) -> None:
        log = running.enter_context(Workspace()).path / "log"
        process = Background(command, log)
        running.callback(process.stop)
        self.url = process.wait_for_log(r"listening on (\S+)\n", timeout=600)[1] + "/metrics"
        self.pid = process.popen.pid
        reset_peak_memory(self.pid)

    def scrape(self, encoding: str) -> bytes:
        reply = fetch(self.url, {**OPENMETRICS, "Accept-Encoding": encoding}, timeout=300)
        if (reply.status, reply.headers.get("Content-Encoding", "identity")) != (200, encoding):
            raise RuntimeError(f"{self.url} answered {reply.status} with {reply.headers}")
        return bytes(reply.body)

    def cpu_ms_per_scrape(self, encoding: str, scrapes: int) -> float:
        before = cpu_seconds(self.pid)
        for _ in range(scrapes):
            self.scrape(encoding)
        return (cpu_seconds(self.pid) - before) / scrapes * 1000


class Cost(NamedTuple):
    cpu_ms: float
    peak_mib: float
    own_mib: float  # the peak without the pages of the program and its libraries
    kilobytes: float


class Comparison(NamedTuple):
    series: int
    ours: Cost
    baseline: Cost
    floor: Cost


def series_table(metrics: Metrics) -> str:
    """What baseline_server reads."""
    lines = []
    for name, samples in metrics.samples.items():
        kind = "counter" if name.endswith("_total") else "gauge"
        for sample in samples:
            labels = [word for pair in sample.labels.items() for word in pair]
            lines.append("\t".join([kind, name, str(sample.value), *labels]) + "\n")
    return "".join(lines)


def count_samples(body: bytes, encoding: str) -> int:
    lines = (gzip.decompress(body) if encoding == "gzip" else body).splitlines()
    return sum(line.startswith(b"amdgpu_") for line in lines)


def compare(gpus: int, pods: int, encoding: str) -> Comparison:
    with contextlib.ExitStack() as running:
        files = running.enter_context(Workspace())
        ours = Server(running, PROGRAMS / "snapshot_server", gpus, pods)
        metrics = Metrics(ours.scrape("identity").decode())
        baseline = Server(running, PROGRAMS / "baseline_server", files.write("series", series_table(metrics)))
        floor = Server(running, PROGRAMS / "floor_server", files.write("body", ours.scrape(encoding)), encoding)
        servers = [ours, baseline, floor]

        bodies = [server.scrape(encoding) for server in servers]
        if len({count_samples(body, encoding) for body in bodies}) != 1:
            raise RuntimeError("the servers do not serve the same series")
        scrapes = max(100_000 // len(metrics), 2)
        rounds = [[server.cpu_ms_per_scrape(encoding, scrapes) for server in servers] for _ in range(ROUNDS)]
        costs = []
        for server, times, body in zip(servers, zip(*rounds), bodies):
            peak, code = memory_mib(server.pid, "VmHWM"), memory_mib(server.pid, "RssFile")
            costs.append(Cost(statistics.median(times), peak, peak - code, len(body) / 1000))
    return Comparison(len(metrics), *costs)


def cost_per_scrape() -> Iterator[Table]:
    results = {(node, encoding): compare(*node, encoding) for pair in PAIRS for node in pair for encoding in CPU_TARGETS}

    shared = ["GPUs, pods", "Encoding", "Baseline", "wavemeter", "Less by"]
    cpu = Table("CPU per scrape (ms)", *shared, "Floor", "Series", "Body (kB)")
    memory = Table("Peak memory (MiB)", *shared, "Without code pages")
    for ((gpus, pods), encoding), (series, ours, baseline, floor) in results.items():
        case = [f"{gpus}, {pods}", encoding]
        saving = cpu.at_least(baseline.cpu_ms / ours.cpu_ms, CPU_TARGETS[encoding], "{:.1f}x")
        sizes = [f"{series:,}", f"{ours.kilobytes:,.0f}"]
        cpu.add(*case, f"{baseline.cpu_ms:.0f}", f"{ours.cpu_ms:.2f}", saving, f"{floor.cpu_ms:.2f}", *sizes)
        saving = memory.at_least(baseline.peak_mib / ours.peak_mib, 3, "{:.1f}x")
        own = f"{baseline.own_mib:.0f} against {ours.own_mib:.1f}"
        memory.add(*case, f"{baseline.peak_mib:.0f}", f"{ours.peak_mib:.1f}", saving, own)
    yield from (cpu, memory)

    growth = Table("Ten times the series", "From", "Encoding", "CPU", "Memory")
    for pair, encoding in itertools.product(PAIRS, CPU_TARGETS):
        small, large = (results[node, encoding].ours for node in pair)
        ratios = [large.cpu_ms / small.cpu_ms, large.peak_mib / small.peak_mib]
        growth.add("{}, {}".format(*pair[0]), encoding, *(growth.at_most(ratio, 12, "{:.1f}x") for ratio in ratios))
    yield growth


def cost_of_a_live_scrape() -> Iterator[Table]:
    """A real daemon's caches are cold at each scrape, and each scrape has it make one more snapshot."""
    table = Table(f"CPU per gzip scrape of {GPUS} x MI300X, once a second (ms)", "Series", "Baseline", "wavemeter", "Less by")
    with node_with(GPUS, steady=True) as node, contextlib.ExitStack() as running:
        metrics = node.scrape()
        baseline = Server(running, PROGRAMS / "baseline_server", node.workspace.write("series", series_table(metrics)))

        def cpu_ms_each_second(scraped: bool) -> float:
            def used() -> float:
                threads = cpu_seconds_by_thread(node.pid)
                return sum(seconds for name, seconds in threads.items() if name.startswith(("civetweb", "collector")))

            before = used()
            for _ in range(LIVE_SCRAPES):
                if scraped and node.get("/metrics", AS_PROMETHEUS).status != 200:
                    raise RuntimeError("a scrape failed")
                time.sleep(1)
            return (used() - before) / LIVE_SCRAPES * 1000

        rounds = [(cpu_ms_each_second(True) - cpu_ms_each_second(False), baseline.cpu_ms_per_scrape("gzip", 3))
                  for _ in range(LIVE_ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds))
    table.add(f"{len(metrics):,}", f"{theirs:.0f}", f"{ours:.1f}", table.at_least(theirs / ours, CPU_TARGETS["gzip"], "{:.0f}x"))
    yield table


def stalled_clients() -> Iterator[Table]:
    table = Table("38 clients that read nothing", "GPUs, pods", "Series", "Admitted", "Memory that they hold (MiB)")
    for gpus, pods in [(40, 130), (500, 1000)]:
        with contextlib.ExitStack() as running:
            server = Server(running, PROGRAMS / "snapshot_server", gpus, pods)
            series = count_samples(server.scrape("gzip"), "gzip")
            before, address, statuses = memory_mib(server.pid, "VmRSS"), urllib.parse.urlsplit(server.url), []
            for _ in range(38):
                client = running.enter_context(socket.create_connection((address.hostname, address.port or 0)))
                client.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
                statuses.append(client.recv(len("HTTP/1.1 200")).split()[1])
            time.sleep(2)
            held = memory_mib(server.pid, "VmRSS") - before
            table.add(f"{gpus}, {pods}", f"{series:,}", statuses.count(b"200"), f"{held:.0f}")
    yield table
