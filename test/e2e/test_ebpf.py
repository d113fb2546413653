"""The probes on this machine's kernel, and what happens without them. test/guest has other kernels and DRM jobs."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, descriptors_of, program, wait_until
from harness.processes import Background

WAVES = "amdgpu_workload_sq_waves_total"
ACTIVE = "amdgpu_workload_active_seconds_total"
PACKETS = "amdgpu_workload_packets_total"
QUEUES = "wavemeter_activity_queues"
RESTORED = "wavemeter_activity_restored_queues_total"
MAP_ENTRIES = "wavemeter_ebpf_map_entries"

CONFIG = {"counters": {"events": ["sq_waves"]}}
BUSY = {"pod": "team/busy"}
IDLE = {"pod": "team/idle", "bursts": {"count": 0}}
QUEUES_OF_A_POD = 2  # ROCr adds one of its own
# Seccomp answers their ioctls, which therefore never reach the function that fexit watches.
SEES_PRETENDERS = ["--ebpf.hook", "tracepoint"]
SHORT_LIVED_PROCESSES = int(os.environ.get("WAVEMETER_CHURN_PROCESSES", "5000"))

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="loading probes needs root")


def hooks(metrics):
    return {s.labels["source"]: s.labels["hook"] for s in metrics.select("wavemeter_activity_hook_info")}


def wait_for_queues(exporter, known=0, opaque=0):
    wanted = {"known": known, "opaque": opaque, "unplaced": 0}
    return exporter.wait_for(lambda m: m.sum_by(QUEUES, "state") == wanted, f"the queues to be {wanted}")


def wait_for_pods(exporter, known=0, opaque=0):
    return wait_for_queues(exporter, known * QUEUES_OF_A_POD, opaque * QUEUES_OF_A_POD)


def active_time_from_now(exporter, seconds=2):
    """Each pod's new active time by method, once the busy pod has gained so many seconds."""
    before = exporter.wait_for(lambda m: m.sum(ACTIVE, pod="busy") > 0.5)
    after = exporter.wait_for(lambda m: m.sum(ACTIVE, pod="busy") > before.sum(ACTIVE, pod="busy") + seconds)
    earlier = before.sum_by(ACTIVE, ["pod", "method"])
    return {key: total - earlier.get(key, 0) for key, total in after.sum_by(ACTIVE, ["pod", "method"]).items()}


class LastingNode:
    """An emulated node that outlives its exporters."""

    def __init__(self, workspace, serve):
        self.workspace, self._serve = workspace, serve
        command = [*workspace.emulator("rx9070xt", {}), "sh", "-c", "echo up && exec sleep infinity"]
        self.process = Background(command, workspace.write("node.log", ""), workspace.environment(emulated=True))

    def emu(self, subcommand, *args):
        return [program("wavemeter-emu"), subcommand, "--state-dir", str(self.workspace.node), *args]

    def serve(self, wrapper=()):
        return self._serve(workspace=self.workspace, config=CONFIG, wrapper=[*self.emu("join", "--"), *wrapper],
                           env={"WAVEMETER_PATH_CONTAINER_LOGS": None})


@pytest.fixture
def node(workspace, serve):
    """Its first exporter, which is still running, has seen a busy and an idle pod create their queues."""
    node = LastingNode(workspace, serve)
    try:
        node.process.wait_for_log("up\n")
        node.first = node.serve()
        for tenant in (BUSY, IDLE):
            node.first.ctl("add", tenant)
        wait_for_pods(node.first, known=2)
        yield node
    finally:
        status = node.process.stop()
    assert status == 128 + signal.SIGTERM, node.process.log


@needs_root
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_restart_finds_the_queues_again(node, ending):
    node.first.signal(ending)
    node.first.stop(status=0 if ending == signal.SIGTERM else -ending)

    second = node.serve()
    assert wait_for_pods(second, known=2).value(RESTORED) == 2 * QUEUES_OF_A_POD
    gained = active_time_from_now(second)
    assert gained["busy", "sole"] > gained["idle", "estimated"] >= gained["idle", "sole"] == 0
    assert second.scrape().sum(PACKETS, pod="busy") > 0
    second.stop()


@needs_root
def test_queues_in_memory_that_is_refused_are_possibly_active_and_the_status_says_why(node):
    node.first.stop()
    second = node.serve(wrapper=["setpriv", "--bounding-set", "-sys_ptrace"])
    metrics = wait_for_pods(second, opaque=2)
    assert (metrics.value(RESTORED), metrics.reason("ebpf")) == (0, "memory_refused")
    carried_over = metrics.sum(PACKETS)
    gained = active_time_from_now(second, seconds=0.5)
    assert gained["idle", "estimated"] > 0 == gained["busy", "sole"]
    assert second.scrape().sum(PACKETS) == carried_over
    second.wait_for_log("Grant CAP_SYS_PTRACE")
    second.stop()


@pytest.fixture
def bare_sysfs():
    """One GPU, whose /dev/kfd is /dev/full. It is in memory where possible, since test tenants write to it a lot."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        sysfs = Path(folder)
        for name in ("class/kfd/kfd/proc", "class/drm/renderD128/device"):
            (sysfs / name).mkdir(parents=True)
        (sysfs / "class/kfd/kfd/dev").write_text("1:7\n")
        (sysfs / "class/drm/renderD128/device/uevent").write_text("DRIVER=amdgpu\nPCI_SLOT_NAME=0000:03:00.0\n")
        yield sysfs


@contextlib.contextmanager
def pretenders(sysfs, device, crowd=1, last_steps=()):
    """Processes that are listed in sysfs and ask `device` for a queue. See test/support/test_tenant.cpp."""
    steps = ["crowd", crowd, "pretend", sysfs / "class/kfd/kfd/proc", "open", device, "create-queue", "submit", 1, "await"]
    with subprocess.Popen([BUILD / "test/test-tenant", *map(str, [*steps, *last_steps])]) as process:
        try:
            yield
            process.send_signal(signal.SIGUSR1)
            assert process.wait(60) == 0
        finally:
            process.kill()


@needs_root
def test_a_queue_ioctl_on_another_file_creates_no_record(serve, bare_sysfs, workspace):
    exporter = serve(sysfs=bare_sysfs, flags=SEES_PRETENDERS)
    with pretenders(bare_sysfs, "/dev/null"), pretenders(bare_sysfs, workspace.write("file", "")):
        wait_for_queues(exporter, opaque=2)
        # Events keep their order, so once this one has been seen no other is on its way.
        with pretenders(bare_sysfs, "/dev/full"):
            exporter.wait_for(lambda m: m.sum(PACKETS) > 0)
            metrics = wait_for_queues(exporter, known=1, opaque=2)
    assert metrics.sum(PACKETS) == metrics.value(MAP_ENTRIES, map="queues") == 1


@needs_root
def test_the_default_is_whichever_hook_the_kernel_takes(serve, bare_sysfs):
    takes_fexit = serve(sysfs=bare_sysfs, flags=["--ebpf.hook", "fexit"]).scrape().reason("ebpf") == "ok"
    metrics = serve(sysfs=bare_sysfs).scrape()
    assert metrics.reason("ebpf") == "ok"
    assert hooks(metrics)["queues"] == ("fexit" if takes_fexit else "tracepoint")


def bpf_objects_of(pid):
    """Such as ("map", "17")."""
    found = set()
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.update(re.findall(r"^(prog|map|link)_id:\s*(\d+)", info.read_text(), re.MULTILINE))
    return found


def is_in_the_kernel(kind, number):
    bpftool = shutil.which("bpftool") or "/usr/sbin/bpftool"
    return subprocess.run([bpftool, kind, "show", "id", number], capture_output=True, check=False).returncode == 0


@needs_root
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_nothing_is_left_in_the_kernel(serve, ending):
    exporter = serve("rx9070xt", {}, config=CONFIG)
    exporter.ctl("add", BUSY)
    exporter.wait_for(lambda m: m.sum(WAVES, pod="busy") > 0)
    objects = bpf_objects_of(exporter.pid)
    assert {kind for kind, _ in objects} == {"prog", "map", "link"}
    assert all(is_in_the_kernel(*each) for each in objects)
    assert not bpf_objects_of(exporter.sampler_pid)

    exporter.signal(ending)
    exporter.stop(status=0 if ending == signal.SIGTERM else 128 + ending)
    wait_until(lambda: not any(is_in_the_kernel(*each) for each in objects), f"{objects} to go")


def test_turned_off_it_reads_no_memory_and_still_names_a_lone_pod(serve):
    exporter = serve("rx9070xt", {"tenants": [BUSY]}, config=CONFIG, flags=["--no-collector.ebpf"])
    metrics = exporter.wait_for(lambda m: m.sum(WAVES, pod="busy") > 0 and m.sum(ACTIVE, method="exclusive") > 0)
    assert (metrics.value("wavemeter_collector_up", collector="ebpf"), metrics.reason("ebpf")) == (0, "disabled")
    assert hooks(metrics) == {"queues": "sysfs", "jobs": "fdinfo"}
    assert metrics.value(QUEUES, state="opaque") == QUEUES_OF_A_POD
    assert not metrics.names & {PACKETS, MAP_ENTRIES, RESTORED}
    assert not bpf_objects_of(exporter.pid)
    assert not [target for target in descriptors_of(exporter.pid) if target.endswith("/mem")]


@needs_root
def test_where_the_probes_do_not_load_it_says_so_and_searches_for_queues(serve):
    exporter = serve("rx9070xt", {"tenants": [BUSY, IDLE]}, config=CONFIG,
                     wrapper=["setpriv", "--bounding-set", "-bpf,-perfmon,-sys_admin"])
    metrics = wait_for_pods(exporter, known=2)
    assert (metrics.value("wavemeter_collector_up", collector="ebpf"), metrics.reason("ebpf")) == (0, "no_privileges")
    assert hooks(metrics) == {"queues": "sysfs", "indices": "proc_mem", "jobs": "fdinfo"}
    assert not bpf_objects_of(exporter.pid)
    assert active_time_from_now(exporter, seconds=1)["busy", "sole"] > 0
    exporter.wait_for_log("Falling back to KFD's sysfs.*Grant CAP_BPF and CAP_PERFMON")


def memory_of(pid):
    return int(re.search(r"RssAnon:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) << 10


@needs_root
@pytest.mark.slow
def test_short_lived_processes_leave_nothing_behind(serve, bare_sysfs):
    """WAVEMETER_CHURN_PROCESSES=100000 with -s gives the figures of collector/sources/README.md."""
    crowd = 500  # their events fit into the ring even if the exporter gets no CPU meanwhile
    exporter = serve(sysfs=bare_sysfs, flags=SEES_PRETENDERS, config={"workloads": {"retain": "0s"}})

    def come_and_go(processes):
        for batch in range(processes // crowd):
            with pretenders(bare_sysfs, "/dev/full", crowd, ["destroy-queue"] if batch % 2 else []):
                exporter.wait_for(lambda m: m.value(MAP_ENTRIES, map="queues") == crowd)
            wait_for_queues(exporter)

    def footprint():
        metrics = exporter.wait_for(lambda m: m.sum("wavemeter_activity_processes") == 0)
        descriptors = [target for target in descriptors_of(exporter.pid) if not target.startswith("socket:")]
        return {"map entries": metrics.sum(MAP_ENTRIES), "descriptors": len(descriptors)}

    before = footprint()
    come_and_go(4 * crowd)
    warm = memory_of(exporter.pid)
    come_and_go(SHORT_LIVED_PROCESSES)
    wait_until(lambda: footprint() == before, f"the footprint to be {before} again")
    after = memory_of(exporter.pid)
    print(f"\nafter {SHORT_LIVED_PROCESSES} processes: {before}; heap {warm >> 10} KiB, then {after >> 10} KiB")
    assert before["map entries"] == exporter.scrape().sum("wavemeter_ebpf_map_insert_failures_total") == 0
    assert after < warm + (4 << 20)
