"""The whole product, daemon and sampler, on eight emulated MI300X."""

import contextlib
import gzip
import math
import os
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from harness import OPENMETRICS, Exporter, Metrics
from mock_kubelet import Kubelet, plugin_devices, pod

from .meters import cpu_seconds_by_thread, memory_mib
from .table import Table

GPUS = 8
SCRAPE_INTERVAL = 15
SCRAPES = 8
WARM_UP = 30  # seconds for which new queues are read more often
AS_PROMETHEUS = {**OPENMETRICS, "Accept-Encoding": "gzip"}
EMULATOR_THREAD = "emu-cp"


def tenant(number: int, steady: bool) -> dict[str, object]:
    """Always busy, or working in bursts that drift past those of the other pods."""
    bursts = {} if steady else {"bursts": {"busy": f"{200 + number}ms", "idle": "300ms"}, "watts": 60}
    return {"pod": f"team/trainer-{number}", "gpu": number % GPUS, "start": "1s", **bursts}


@contextlib.contextmanager
def kubelet_of(node: Exporter, pods: int) -> Iterator[None]:
    gpus = [plugin_devices("amd.com/gpu", device["gpu"]) for device in node.truth()["devices"]]
    kubelet = Kubelet(node.workspace, node.workspace.node / "kubelet.sock")
    try:
        kubelet.start(b"".join(pod(f"trainer-{number}", gpus[number % GPUS]) for number in range(pods)))
        yield
    finally:
        kubelet.stop()


@contextlib.contextmanager
def node_with(pods: int, steady: bool = False, **options: object) -> Iterator[Exporter]:
    # The pods start after the probe, since a baseline may never read a queue that it did not see.
    scenario = {"clock": "manual", "tenants": [tenant(number, steady) for number in range(pods)]}
    with Exporter(f"mi300x:{GPUS}", scenario, quiet=True, **options) as node, kubelet_of(node, pods):
        node.ctl("go")
        for family in ["amdgpu_workload_sq_waves_total", "amdgpu_workload_allocated_seconds_total"]:
            node.wait_for(lambda m: len(m.sum_by(family, "pod", kind="pod")) == pods, family, timeout=600)
        node.wait_for(lambda m: m.value("wavemeter_activity_queues", state="known") >= pods, "the probes; run as root")
        yield node


def least_lag(node: Exporter) -> dict[bytes, float]:
    """For each GPU and event, how far its counted time trails this process's clock just after a window ends."""
    lags: dict[bytes, float] = {}
    end = time.monotonic() + 10
    while time.monotonic() < end:
        body = node.get("/metrics").body
        now = time.monotonic()
        family = body[body.index(b"\namdgpu_event_seconds_total") + 1 :].partition(b"\n#")[0]
        for series, seconds in map(bytes.split, family.splitlines()):
            lags[series] = min(now - float(seconds), lags.get(series, now))
    return lags


def counted_share(node: Exporter) -> float:
    """Of wall time, for the event that was counted least."""
    before, start = least_lag(node), time.monotonic()
    time.sleep(60)
    after, elapsed = least_lag(node), time.monotonic() - start
    return 1 - max(after[series] - lag for series, lag in before.items()) / elapsed


def share_of_a_core(node: Exporter) -> dict[str, float]:
    """By the name of the thread, in the daemon and the sampler."""

    def used() -> Counter[str]:
        seconds: Counter[str] = Counter()
        for pid in (node.pid, node.sampler_pid):
            seconds.update(cpu_seconds_by_thread(pid))
        del seconds[EMULATOR_THREAD]
        return seconds

    before, start = used(), time.monotonic()
    for _ in range(SCRAPES):
        if node.get("/metrics", AS_PROMETHEUS).status != 200:
            raise RuntimeError("a scrape failed")
        time.sleep(SCRAPE_INTERVAL)
    return {name: (seconds - before[name]) / (time.monotonic() - start) for name, seconds in used().items()}


def footprint(pods: int, cpu_target: float, memory_target: float = math.inf, steady: bool = False) -> Iterator[Table]:
    work = "always busy" if steady else "in bursts"
    table = Table(f"{pods} pods {work} on {GPUS} x MI300X, scraped every {SCRAPE_INTERVAL} s", "Measure", "Value")
    with node_with(pods, steady) as node:
        time.sleep(WARM_UP)
        threads = share_of_a_core(node)
        memory = [memory_mib(pid, "VmRSS") for pid in (node.pid, node.sampler_pid)]
        metrics = node.scrape()
        table.add("Series", f"{len(metrics):,}")
        table.add("Share of a core", table.at_most(sum(threads.values()), cpu_target, "{:.2%}"))
        for name, share in sorted(threads.items(), key=lambda thread: -thread[1]):
            if share >= 0.0001:
                table.add(f"of it, in `{name}`" if name else "of it, in threads that ended", f"{share:.2%}")
        table.add("Resident (MiB)", table.at_most(sum(memory), memory_target, "{:.0f}"))
        table.add("of it, in the sampler", f"{memory[1]:.0f}")
        table.add("Counted", table.at_least(min(counted_share(node), 1), 0.999, "{:.2%}"))
        if foreign := metrics.value("wavemeter_activity_unconfirmed_queues_total"):
            table.add("Other emulated nodes' queues, which cost CPU time", foreign)
    yield table


def against_a_baseline(baseline: str) -> Iterator[Table]:
    """Both run at once, each on a node of its own, so that they meet the same load. Targets are against the last release."""
    table = Table(f"Share of a core beside {baseline}", "Pods", "Baseline", "This build", "Ratio")
    in_its_place = ["sh", "-c", 'shift; exec "$0" "$@"', baseline]
    for pods, target in {GPUS: 1, 8 * GPUS: 1 / 3}.items():
        with node_with(pods, wrapper=in_its_place) as old, node_with(pods) as new, ThreadPoolExecutor(2) as pool:
            time.sleep(WARM_UP)
            before, now = (sum(threads.values()) for threads in pool.map(share_of_a_core, [old, new]))
        table.add(pods, f"{before:.2%}", f"{now:.2%}", table.at_most(now / before, target, "{:.2f}"))
    yield table


def dispatches() -> Iterator[Table]:
    """Both run at once. Each GPU also has a neighbour, so that its windows are divided by packets."""
    table = Table("One shared GPU, by its tenant's dispatches", "Board", "100 a second", "100,000 a second", "Added", "By packets")
    for board in ["mi300x", "rx9070xt"]:
        with contextlib.ExitStack() as stack:
            nodes = []
            for packet in ["10ms", "10us"]:
                kernels = [{"name": f"kernel{number}", "packet": packet} for number in range(20)]
                tenants = [{"pod": "team/measured", "kernels": kernels, "contention": 0}, {"pod": "team/neighbour"}]
                nodes.append(stack.enter_context(Exporter(board, {"clock": "counting", "tenants": tenants}, quiet=True)))
            time.sleep(5)
            few, many = (sum(threads.values()) for threads in stack.enter_context(ThreadPoolExecutor(2)).map(share_of_a_core, nodes))
            windows = nodes[1].scrape().sum_by("wavemeter_packet_windows_total", "result")
        table.add(f"`{board}`", f"{few:.2%}", f"{many:.2%}", table.at_most(many - few, 0.01, "{:.2%}"),
                  table.at_least(windows["ok"] / sum(windows.values()), 0.95, "{:.1%}"))
    yield table


def scrape_until(node: Exporter, end: float) -> list[bool]:
    """Whether each scrape was whole."""
    os.nice(10)  # this thread only: real scrapers unpack on machines of their own
    outcomes = []
    while time.monotonic() < end:
        try:
            reply = node.get("/metrics", AS_PROMETHEUS, timeout=10)
            outcomes.append(reply.status == 200 and gzip.decompress(reply.body).endswith(b"# EOF\n"))
        except (OSError, EOFError, HTTPException):
            outcomes.append(False)
    return outcomes


def ten_scrapers() -> Iterator[Table]:
    columns = ["Pods", "Scrapes", "Failed", "Windows", "Missed"]
    table = Table("Ten scrapers without a pause for a minute", *columns)
    for pods in [GPUS, 2 * GPUS]:  # windows of 1 s and of 200 ms
        with node_with(pods, steady=pods == GPUS) as node, ThreadPoolExecutor(10) as pool:
            before = node.scrape()
            end = time.monotonic() + 60
            outcomes = sum(pool.map(lambda _: scrape_until(node, end), range(10)), list[bool]())
            after = node.scrape()
        windows, missed = count_windows(before, after)
        failed = table.at_most(outcomes.count(False), 0, "{}")
        table.add(pods, f"{len(outcomes):,}", failed, windows, table.at_most(missed, 0, "{}"))
    yield table


def count_windows(before: Metrics, after: Metrics) -> tuple[int, int]:
    """Those that were read between two scrapes, and those that were dropped or ran into the next."""

    def increase(name: str, **labels: str) -> float:
        return float(after.sum(name, **labels) - before.sum(name, **labels))

    read = missed = 0
    for gpu, length in after.sum_by("wavemeter_counters_window_seconds", "gpu").items():
        windows = round(increase("wavemeter_counters_windows_total", gpu=gpu))
        due = round(increase("wavemeter_counters_last_read_timestamp_seconds", gpu=gpu) / length)
        read += windows
        missed += max(due - windows, 0) + round(increase("wavemeter_counters_dropped_windows_total", gpu=gpu))
    if read == 0:
        raise RuntimeError("no window was read")
    return read, missed
