"""`wavemeter serve` on Debian's kernels. Run with: /usr/bin/python3 -m pytest test/guest"""

import pytest
from guest import Exporter, Guest
from harness import wait_until

ACTIVE = "amdgpu_workload_active_seconds_total"
JOBS = "amdgpu_workload_jobs_total"
PACKETS = "amdgpu_workload_packets_total"
QUEUES = "wavemeter_activity_queues"
MAP_ENTRIES = "wavemeter_ebpf_map_entries"

RENDER_NODE = "open /dev/dri/renderD128"
KFD = "open /dev/mock_kfd"
ITERATORS = {
    "6.1": ("process_iterator", "wm_read_one"),
    "6.12": ("batched_iterator", "wm_read_many"),
    "7": ("batched_iterator", "wm_read_many"),
}
JOB_HOOKS = {"6.1": "drm_sched_job", "6.12": "drm_sched_job", "7": "drm_sched_job_queue"}
QUEUE_PROGRAMS = {"fexit": "wm_ioctl_exit", "tracepoint": "wm_sys_exit"}


@pytest.fixture(scope="module", params=[pytest.param(s, marks=pytest.mark.xdist_group(s)) for s in ITERATORS])
def booted(request, tmp_path_factory):
    with Guest(request.param, tmp_path_factory.mktemp("guest")) as guest:
        yield guest


@pytest.fixture
def btf():
    return "without_btf"


@pytest.fixture
def guest(booted, btf):
    booted.use_driver(btf)
    for module in ("amdgpu", "gpu_sched"):
        assert (module in booted.run("ls /sys/kernel/btf").split()) == (btf == "with_btf")
    yield booted
    booted.end_jobs()
    booted.assert_kernel_is_sound()


def hooks(metrics):
    return {s.labels["source"]: s.labels["hook"] for s in metrics.select("wavemeter_activity_hook_info")}


def wait_until_jobs_are_traced(exporter):
    exporter.wait_for(lambda m: hooks(m).get("jobs") == JOB_HOOKS[exporter.guest.series])


def is_at_rest(metrics):
    return metrics.sum("wavemeter_activity_processes") == metrics.sum(QUEUES) == metrics.sum(MAP_ENTRIES) == 0


# Loading amdgpu is slow, so the tests that need its BTF come first and together.
class TestWithAndWithoutModuleBtf:
    @pytest.fixture(scope="class", params=["with_btf", "without_btf"])
    def btf(self, request):
        return request.param

    def test_the_probes_load_beside_amdgpu_and_leave_nothing(self, guest):
        with Exporter(guest, sysfs="/sys") as exporter:
            method, iterator = ITERATORS[guest.series]
            assert hooks(exporter.scrape()) == {"queues": "fexit", "indices": method}
            assert {"wm_ioctl_exit", iterator, "wm_job_queued", "wm_job_run", "wm_job_done"} <= set(guest.bpf_objects())
        wait_until(lambda: not guest.bpf_objects(), "the kernel to be rid of the probes")

    def test_a_one_to_three_split_of_job_time_is_recovered(self, guest):
        with Exporter(guest) as exporter:
            wait_until_jobs_are_traced(exporter)
            # The light client's driver jobs hold up the ring, and are nobody's.
            clients = {
                "light": guest.tenant(f"name light {RENDER_NODE} driver-jobs 10 20 jobs 50 20 wait-for-jobs"),
                "heavy": guest.tenant(f"name heavy {RENDER_NODE} jobs 50 60 wait-for-jobs"),
            }
            truth = {name: int(client.wait()) / 1e9 for name, client in clients.items()}
            metrics = exporter.wait_for(lambda m: m.sum(JOBS) > 0 and is_at_rest(m))
        seen = {name: metrics.sum(ACTIVE, name=name) for name in clients}
        print(f"on the ring: {truth}; exported: {seen}")
        assert truth["heavy"] / truth["light"] == pytest.approx(3, rel=0.3), "the guest's timers were very late"
        assert seen == pytest.approx(truth, rel=0.02)
        assert seen["heavy"] / seen["light"] == pytest.approx(truth["heavy"] / truth["light"], rel=0.02)
        assert metrics.sum_by(JOBS, "name", kind="process") == {"light": 50, "heavy": 50}
        assert metrics.value("wavemeter_activity_lost_jobs_total") == 0


@pytest.mark.parametrize("hook", QUEUE_PROGRAMS)
def test_queues_are_read_in_plain_and_in_device_memory(guest, hook):
    with Exporter(guest, f"--ebpf.hook {hook}") as exporter:
        assert QUEUE_PROGRAMS[hook] in guest.bpf_objects()
        # Without a GPU the real KFD refuses the call, or from Linux 7 the file. The next call succeeds, on another file.
        refused_step = "open" if guest.series == "7" else "create-queue"
        assert f"{refused_step}: Invalid argument" in guest.tenant("open /dev/kfd create-queue").wait(status=1)
        guest.tenant("open /dev/null lookalike").wait()
        steps = "create-queue await submit 3 await complete submit 2 destroy-queue"
        services = {"plain.service": steps, "mapped.service": f"map {steps}"}
        tenants = [guest.tenant(f"{KFD} {own}", cgroup=f"system.slice/{name}") for name, own in services.items()]
        metrics = exporter.wait_for(lambda m: len(m.select(PACKETS, kind="service")) == 2)
        assert metrics.sum(PACKETS) == 0

        for tenant in tenants:
            tenant.signal("USR1")
        exporter.wait_for(lambda m: all(m.sum(PACKETS, name=name) == 3 and m.sum(ACTIVE, name=name) > 0.2 for name in services))
        for tenant in tenants:
            tenant.signal("USR1")
            tenant.wait()
        metrics = exporter.wait_for(is_at_rest)
    assert metrics.sum_by(PACKETS, "name", kind="service") == dict.fromkeys(services, 5)
    assert metrics.value("wavemeter_activity_unconfirmed_queues_total") == 0


def test_the_schedulers_events_are_found_under_their_newer_names(guest):
    guest.load("new_names")
    try:
        with Exporter(guest) as exporter:
            exporter.wait_for(lambda m: hooks(m).get("jobs") == "drm_sched_job_queue")
            truth = int(guest.tenant(f"name client {RENDER_NODE} jobs 10 100 wait-for-jobs").wait()) / 1e9
            metrics = exporter.wait_for(lambda m: m.sum(JOBS) == 10 and is_at_rest(m))
    finally:
        guest.run("rmmod new_names")
    assert metrics.sum(ACTIVE, name="client") == pytest.approx(truth, rel=0.02)


def test_killed_and_short_lived_clients_leave_nothing_behind(guest):
    crowd = 100
    with Exporter(guest) as exporter:
        wait_until_jobs_are_traced(exporter)
        descriptors = exporter.descriptors()
        killed = guest.tenant(f"name killed {RENDER_NODE} jobs 1000 100 await")
        exporter.wait_for(lambda m: m.sum(JOBS, name="killed") == 1000)
        killed.kill()
        brief = guest.tenant(f"name brief crowd {crowd} {KFD} create-queue {RENDER_NODE} jobs 1 1 await")
        exporter.wait_for(lambda m: m.value(MAP_ENTRIES, map="queues") == m.sum(JOBS, name="brief") == crowd)
        brief.signal("USR1")
        brief.wait()

        metrics = exporter.wait_for(lambda m: is_at_rest(m) and m.value("wavemeter_activity_jobs") == 0)
        assert exporter.descriptors() == descriptors
    assert metrics.value("wavemeter_activity_lost_jobs_total") > 500
    assert metrics.sum(ACTIVE, name="killed") < 50, "jobs that never ran were charged"


def test_a_pause_lets_go_of_the_scheduler(guest):
    def users():
        return int(guest.run("cat /sys/module/gpu_sched/refcnt"))

    without_exporter = users()
    with Exporter(guest) as exporter:
        wait_until_jobs_are_traced(exporter)
        assert users() > without_exporter
        guest.run("wavemeter pause")
        assert users() == without_exporter
        guest.run("rmmod mock_kfd mock_drm")
        guest.load("mock_drm", "mock_kfd")
        guest.run("wavemeter resume")
        wait_until_jobs_are_traced(exporter)
        guest.tenant(f"name later {RENDER_NODE} jobs 2 10 wait-for-jobs").wait()
        exporter.wait_for(lambda m: m.sum(JOBS, name="later") == 2)


@pytest.mark.parametrize("kept", ["bpf", "perfmon"])
def test_neither_capability_is_enough_alone(guest, kept):
    with Exporter(guest, capabilities=[kept]) as exporter:
        metrics = exporter.wait_for(lambda m: "jobs" in hooks(m))
    assert metrics.reason("ebpf") == metrics.reason("drm_jobs") == "no_privileges"
    assert hooks(metrics) == {"queues": "sysfs", "jobs": "fdinfo"}


def test_without_ebpf_fdinfo_gives_another_users_job_time(guest):
    with Exporter(guest, capabilities=["sys_ptrace", "dac_read_search"]) as exporter:
        exporter.wait_for(lambda m: m.reason("drm_jobs") == "fdinfo")
        guest.tenant(f"name client {RENDER_NODE} jobs 6000 20 await")
        metrics = exporter.wait_for(lambda m: m.sum(ACTIVE, name="client") > 0.5)
    assert metrics.value("amdgpu_workload_vram_bytes", name="client") == 64 << 10
    assert JOBS not in metrics
