"""The emulator itself, driven through real ROCr by a client that is not the product."""

import errno
import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from emulated_node import (
    GFX9_SQ_MASKS,
    GFX_INDEX,
    GRBM_LOW,
    GRBM_SELECT,
    SAMPLE,
    SQ_LOW,
    SQ_SELECT,
    SQ_WAVES,
    Node,
    at_unit,
    copy,
    on_xcc,
    start,
    write,
)
from harness import is_alive, program, shared, wait_until
from harness.workspace import run
from rocr_client import VENDOR_HEADER, halves

VIOLATION, FAILURE = 99, 125
USERPTR, EXECUTABLE, WRITABLE = 1 << 2, 1 << 30, 1 << 31
DEVICE = "class/drm/card1/device"
COUNT_WAVES = start(SQ_SELECT, SQ_WAVES)
COUNT_GFX9_WAVES = start(SQ_SELECT, SQ_WAVES | GFX9_SQ_MASKS)
ONE_BURST = {"bursts": {"count": 1, "busy": "100ms"}, "rates": {"sq_waves": 1e6}}


@pytest.fixture
def boot(workspace):
    """Starts a node, which must end with status 0 unless the test ends it."""
    nodes = []

    def start_node(gpus="rx9070xt", rocr=None, **scenario):
        nodes.append(Node(workspace, gpus, scenario, rocr))
        return nodes[-1]

    yield start_node
    for node in nodes:
        assert node.process.returncode is not None or node.end() == 0


def emulate(workspace, *words, status=0):
    return run([program("wavemeter-emu"), *words], workspace.environment(emulated=True), status=status)


def assert_rejected(node, cause):
    [violation] = node.truth()["violations"]
    assert cause in violation
    assert node.end() == VIOLATION


# The referee


BAD_STREAMS = {
    "a wrong register": ("rx9070xt", lambda out: write(0xD9C1, 4), "gfx1201 has no counter register 0xd9c1"),
    "a register of the other generation": ("rx9070xt", lambda out: write(0xDCBF, 1), "no counter register 0xdcbf"),
    "an upper half that SQ lacks": ("rx9070xt", lambda out: copy(SQ_LOW + 1, out), "no counter register 0xd1c1"),
    "a write to a count": ("rx9070xt", lambda out: write(SQ_LOW, 0), "count register is written"),
    "an event id out of range": ("rx9070xt", lambda out: write(GRBM_SELECT, 64), "no valid select value"),
    "a GFX9 select without masks": ("mi210", lambda out: write(SQ_SELECT, SQ_WAVES), "no valid select value"),
    "an unknown packet": ("rx9070xt", lambda out: [0xC000FE00, 0], "unknown opcode 0xfe"),
    "an overrun": ("rx9070xt", lambda out: SAMPLE + SAMPLE[:2], "dword 3: the packet runs past the end"),
    "the other generation's copy": ("mi210", lambda out: copy(GRBM_LOW, out), "not a 32-bit copy"),
    "a missing PRED_EXEC": (
        "mi300x", lambda out: start(GRBM_SELECT, 0) + copy(GRBM_LOW, out, gfx12=False), "without PRED_EXEC",
    ),
    "PRED_EXEC with one XCC": ("mi300x-cpx", lambda out: on_xcc(0, SAMPLE), "PRED_EXEC on a GPU with one XCC"),
    "two XCCs in one cell": (
        "mi300x",
        lambda out: start(GRBM_SELECT, 0) + sum((on_xcc(xcc, copy(GRBM_LOW, out, False)) for xcc in (0, 1)), []),
        "two COPY_DATA packets write",
    ),
    "a fused-off WGP": (
        "rx9070", lambda out: COUNT_WAVES + at_unit(1 << 8 | 3 << 2, copy(SQ_LOW, out)), "fused-off WGP (SE 0, SA 1, WGP 3)",
    ),
    "an SE that is not there": (
        "rx9060xt", lambda out: COUNT_WAVES + at_unit(2 << 16, copy(SQ_LOW, out)), "a unit that SQ does not have",
    ),
    "a read by broadcast": ("rx9070xt", lambda out: COUNT_WAVES + copy(SQ_LOW, out), "read by broadcast"),
    "a slot never selected": ("rx9070xt", lambda out: at_unit(0, copy(SQ_LOW, out)), "never selected"),
    "an index left behind": ("rx9070xt", lambda out: write(GFX_INDEX, 0), "pointing at one unit"),
}


@pytest.mark.parametrize("case", BAD_STREAMS)
def test_the_referee_rejects(boot, case):
    board, stream, cause = BAD_STREAMS[case]
    node = boot(board).with_queue()
    assert node.run(stream(node.allocate([0]))) == "queue error"
    assert_rejected(node, cause)


BAD_MEMORY = {
    "unmapped commands": (lambda node: node.allocate(SAMPLE, mapped=False), "is not mapped"),
    "a wild address": (lambda node: 0x1000, "is not mapped"),
    "commands that are not executable": (lambda node: node.allocate_from_driver(SAMPLE, USERPTR), "is not executable"),
}


@pytest.mark.parametrize("case", BAD_MEMORY)
def test_the_referee_rejects_a_command_buffer(boot, case):
    place, cause = BAD_MEMORY[case]
    node = boot().with_queue()
    assert node.run_at(node.allocate_from_driver(SAMPLE, USERPTR | EXECUTABLE), len(SAMPLE)) == "done"
    assert node.run_at(place(node), len(SAMPLE)) == "memory fault"
    assert_rejected(node, cause)


def test_memory_that_only_another_gpu_has_is_not_mapped(boot):
    node = boot("rx9070xt:2").with_queue(0)
    results = node.allocate([0])
    node.use(1)
    assert node.run(start(GRBM_SELECT, 0) + copy(GRBM_LOW, results)) == "memory fault"
    assert_rejected(node, f"the result buffer at {results:#x} (4 bytes) is not mapped")


def test_results_must_be_writable(boot):
    node = boot().with_queue()
    assert node.run(start(GRBM_SELECT, 0) + copy(GRBM_LOW, node.allocate_from_driver([0], USERPTR | WRITABLE))) == "done"
    assert node.run(copy(GRBM_LOW, node.allocate_from_driver([0], USERPTR))) == "memory fault"
    assert_rejected(node, "is not writable")


@pytest.mark.parametrize(
    "packet, cause",
    [
        (lambda at: [0], "format is not 1"),
        (lambda at: [VENDOR_HEADER, 0xC0023F00, *halves(at), len(SAMPLE), 10], "not marked valid"),
        (lambda at: [1 << 16 | 2, 2048 | 1 << 16, 1, 2048, 1, 1], "more than 1024"),
        (lambda at: [3, 0, *halves(at)], "depends on what is no signal"),
    ],
    ids=["zeroed", "invalid buffer", "huge group", "barrier"],
)
def test_the_referee_rejects_a_malformed_aql_packet(boot, packet, cause):
    node = boot().with_queue()
    node.submit(packet(node.allocate(SAMPLE)))
    assert node.outcome() == "queue error"
    assert_rejected(node, cause)


def test_the_referee_rejects_a_kernel_that_is_not_mapped(boot):
    node = boot().with_queue()
    node.dispatch(node.allocate([0] * 16, mapped=False), 64, 64)
    assert node.outcome() == "memory fault"
    assert_rejected(node, "the kernel at")


def amd_stream(path, results):
    """All three phases of one of aqlprofile's streams, with its results moved."""
    dwords = []
    for line in path.read_text().splitlines():
        if " | c0" not in line:
            continue
        packet = [int(word, 16) for word in line.partition(" | ")[2].split()]
        opcode = packet[0] >> 8 & 0xFF
        if opcode == 0x40:
            packet[4:] = halves(results + packet[4] - 0x100000)
        if opcode == 0x58:
            packet[4:6] = halves(results >> 8)
        dwords += packet
    return dwords


def test_the_referee_accepts_amds_own_streams(boot):
    boards = {"gfx900": "vega64", "gfx906": "mi50", "gfx908": "mi100", "gfx90a": "mi210", "gfx1200": "rx9060xt",
              "gfx1201": "rx9070xt", "gfx942": "mi300x", "gfx942cpx": "mi300x-cpx"}
    golden = shared("pm4/golden")
    node = boot(",".join(boards.values()))
    node.start()
    for gpu, target in enumerate(boards):
        node.use(gpu)
        results = node.allocate([0] * 16384)
        streams = [path for path in golden.glob(f"{target}-*") if "suspect" not in path.name]
        assert streams
        for path in streams:
            assert node.run(amd_stream(path, results)) == "done", path.name
    assert all(device["reads"] > 0 and device["events"] for device in node.truth()["devices"][: len(boards)])


# Counting


def test_cells_differ_wrap_and_add_up_to_the_timetable(boot):
    rate = 2e12
    tenant = {"pod": "a/b", "bursts": {"count": 2, "busy": "75ms", "idle": "20ms"}, "rates": {"sq_waves": rate}}
    node = boot(clock="counting", tenants=[tenant]).with_queue()
    assert node.truth()["time"] is None
    node.run(COUNT_WAVES)
    node.ctl("wait")
    seen = node.sq_waves()
    truth = node.truth()
    [event] = truth["devices"][0]["events"]
    cells = [cell["value"] for cell in event["cells"]]
    assert event["total"] == sum(cells) == truth["tenants"][0]["totals"]["sq_waves"] == 2 * 75 * rate / 1000
    assert min(cells) > 2**32 and len(set(cells)) == 32
    assert seen == [value % 2**32 for value in cells]
    assert truth["tenants"][0]["packets"] == 4


@pytest.mark.parametrize("abi, call", [("dkms", {}), ("mainline", {"request": 0xC0104B28, "payload": 1})])
def test_gfx9_sq_sees_other_processes_only_through_the_profiler_ioctl(boot, abi, call):
    if os.geteuid() != 0:
        pytest.skip("the ioctl needs CAP_PERFMON")
    node = boot("mi50", profiler_ioctl=abi).with_queue()
    node.run(COUNT_GFX9_WAVES)
    burst = node.words("tenant", "--count", 1, "--busy", "100ms", "--rate", "sq_waves=1e6")
    run(burst, node.env)
    assert sum(node.sq_waves(gfx12=False)) == 0
    node.ctl("fault", "profiler-lock", 0)
    assert node.profiler(0, 1, **call) == errno.EBUSY
    node.ctl("clear", "profiler-lock", 0)
    assert [node.profiler(0, 1, **call), node.profiler(0, 1, **call)] == [0, errno.EALREADY]
    assert node.profiler(0, 1, request=0xC0104B28 if abi == "dkms" else 0xC0284B86) == errno.ENOTTY
    run(burst, node.env)
    assert sum(node.sq_waves(gfx12=False)) == 100_000


def test_stuck_counters_move_at_a_profiling_level(boot):
    node = boot(stuck_counters=["SQ"], tenants=[{"process": "busy"}]).with_queue()
    node.run(COUNT_WAVES)
    wait_until(lambda: node.truth()["devices"][0]["busy_seconds"] > 0.1)
    assert sum(node.sq_waves()) == 0
    (node.dir / "sysfs" / DEVICE / "power_dpm_force_performance_level").write_text("profile_standard\n")
    wait_until(lambda: sum(node.sq_waves()) > 0)


@pytest.mark.parametrize("read_index, while_running", [("at_completion", 0), ("at_launch", 1)])
def test_a_real_kernel_counts_its_waves_and_moves_the_read_index(boot, read_index, while_running):
    node = boot(read_index=read_index, wave_time="1ms").with_queue()
    code = node.allocate([0] * 16)
    node.run(COUNT_WAVES)
    node.dispatch(code, 256, 1024)
    assert node.outcome() == "done"
    assert sum(node.sq_waves()) == 1024 // 32
    assert node.truth()["devices"][0]["busy_seconds"] == pytest.approx(0.032)
    before = node.read_index()
    node.dispatch(code, 256, 2**30)
    wait_until(lambda: node.truth()["devices"][0]["busy_seconds"] > 0.1 and node.read_index() == before + while_running)


def test_a_blocked_wait_is_woken(boot):
    node = boot(wave_time="300ms").with_queue()
    node.dispatch(node.allocate([0] * 16), 32, 32)
    assert node.sleep_until_done() == 0


# Tenants


def test_every_board_runs_a_tenant_on_real_rocr(boot):
    boards = "rx9070xt,rx9070,rx9060xt,vega64,mi50,mi100,mi210,mi300x,mi300x-cpx"
    node = boot(boards, tenants=[{"pod": "a/b", "gpu": "all", "watts": 50, **ONE_BURST}])
    node.ctl("wait")
    truth = node.truth()
    assert node.start() == 16
    assert [(tenant["device"], tenant["totals"]["sq_waves"]) for tenant in truth["tenants"]] == [
        (device, 100_000) for device in range(16)
    ]
    assert len({tenant["cgroup"] for tenant in truth["tenants"]}) == 1
    assert [board["active_joules"] for board in truth["boards"]] == pytest.approx([5] * 8 + [40])


def test_debians_rocr_runs_on_an_mi210(boot):
    node = boot("mi210", rocr="system", tenants=[{"pod": "a/b", **ONE_BURST}]).with_queue()
    assert node.run(COUNT_GFX9_WAVES) == "done"
    node.ctl("wait")
    assert node.truth()["tenants"][0]["totals"]["sq_waves"] == 100_000


def test_a_pod_shows_in_cgroups_logs_and_kfd_until_it_is_removed(boot):
    node = boot()
    node.ctl("add", "{pod: team/job, container: gpu, vram: 1GiB}")
    wait_until(lambda: node.truth()["tenants"][0]["packets"] > 0)
    truth = node.truth()
    [tenant], gpu_id = truth["tenants"], truth["devices"][0]["gpu_id"]
    assert f"0::{tenant['cgroup']}" in node.cat(f"/proc/{tenant['pid']}/cgroup").splitlines()
    link = node.dir / f"container-logs/job_team_gpu-{tenant['container_id']}.log"
    assert os.readlink(link) == f"/var/log/pods/team_job_{tenant['pod_uid']}/gpu/0.log"
    process = node.dir / f"sysfs/class/kfd/kfd/proc/{tenant['pid']}"
    assert [path.read_text() for path in process.glob("queues/*/gpuid")] == [str(gpu_id)] * 2  # one is ROCr's own
    assert int(node.cat(process / f"vram_{gpu_id}")) == pytest.approx(2**30, rel=0.01)

    node.ctl("remove", "team/job")
    assert not is_alive(tenant["pid"]) and not link.is_symlink() and not process.exists()
    subtree = tenant["cgroup"].split("/")[1]
    assert not any(Path(mount, subtree).exists() for mount in ("/sys/fs/cgroup", "/sys/fs/cgroup/unified"))


def test_cu_occupancy_shows_whose_waves_are_in_flight(boot):
    node = boot("mi210", tenants=[{"process": "busy", "bursts": {"busy": "10m"}}, {"process": "idle", "bursts": {"count": 0}}])
    truth = wait_until(lambda: (now := node.truth())["tenants"][0]["packets"] > 0 and now)
    gpu_id = truth["devices"][0]["gpu_id"]
    files = [f"class/kfd/kfd/proc/{tenant['pid']}/stats_{gpu_id}/cu_occupancy" for tenant in truth["tenants"]]
    assert [node.cat(file) for file in files] == ["104", "0"]


def test_without_cgroups_the_library_answers_for_them(workspace):
    if os.geteuid() != 0:
        pytest.skip("hiding the cgroups needs a mount namespace")
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/fs/cgroup && exec "$@"', "-"]
    command = ["sh", "-c", 'cat "/proc/$(ls "$WAVEMETER_PATH_SYSFS/class/kfd/kfd/proc")/cgroup"']
    node = workspace.emulator("mi210", {"tenants": [{"service": "render"}]})
    done = run(hidden + node + command, workspace.environment(emulated=True))
    assert done.stdout.startswith("0::/wavemeter-emu-") and done.stdout.endswith("/system.slice/render.service\n")


def test_a_tenant_that_joined_ends_with_the_node(boot):
    node = boot()
    tenant = subprocess.Popen(node.words("tenant", "--pod", "a/b"), env=node.env)
    wait_until(lambda: any(entry["packets"] for entry in node.truth()["tenants"]))
    assert node.end() == 0
    assert tenant.wait(30) == FAILURE
    assert sorted(path.name for path in node.dir.iterdir()) == ["state", "truth.json"]


# Sensors


def gpu_metrics(node):
    command = node.words("join", "--", "cat", node.dir / "sysfs" / DEVICE / "gpu_metrics")
    return subprocess.run(command, env=node.env, check=True, capture_output=True).stdout


@pytest.mark.parametrize(
    "board, header, watts_at, energy_at",
    [
        ("mi50", (80, 1, 0), 34, None),
        ("mi210", (120, 1, 3), 22, 24),
        ("mi300x", (360, 1, 5), 10, 88),
        ("mi300x-cpx", (2208, 1, 7), 10, 24),
    ],
)
def test_gpu_metrics_has_the_drivers_layout(boot, board, header, watts_at, energy_at):
    tenant = {"process": "busy", "watts": 100, "bursts": {"busy": "10m"}}
    node = boot(board, idle_watts=30, mi300_metrics=1.7 if header[2] == 7 else 1.5, tenants=[tenant])
    before = wait_until(lambda: (truth := node.truth())["devices"][0]["busy_seconds"] > 1 and truth)
    table = gpu_metrics(node)
    after = node.truth()
    assert struct.unpack_from("HBB", table) == header and len(table) == header[0]
    assert struct.unpack_from("H", table, watts_at) == (130,)
    if energy_at:
        joules = struct.unpack_from("Q", table, energy_at)[0] / 2**16
        assert before["boards"][0]["joules"] < joules < after["boards"][0]["joules"]


def test_a_sensor_read_wakes_a_sleeping_board(boot):
    node = boot(runtime_suspend="200ms", power_noise=0)
    wait_until(lambda: node.cat(f"{DEVICE}/power/runtime_status") == "suspended")
    assert node.truth()["boards"][0]["wakeups"] == 0
    assert node.cat(f"{DEVICE}/hwmon/hwmon2/power1_average") == "20000000"
    assert node.truth()["boards"][0]["wakeups"] == 1


# Faults


def test_a_hung_gpu_runs_its_packets_once_it_recovers(boot):
    node = boot().with_queue()
    node.ctl("fault", "hang", 0)
    assert node.run(COUNT_WAVES, patience=0.3) == "pending"
    node.ctl("clear", "hang", 0)
    assert node.outcome() == "done"


@pytest.mark.parametrize("fault, report", [("queue-error", "queue error"), ("memory", "memory fault")])
def test_a_fault_reaches_rocr_and_spares_other_gpus(boot, fault, report):
    node = boot("rx9070xt:2").with_queue(0)
    node.ctl("fault", fault, 1)
    assert node.run(COUNT_WAVES) == "done"
    node.use(1)
    assert node.run(COUNT_WAVES) == report


@pytest.mark.parametrize("fault", ["reset", "profiler"])
def test_a_reset_or_another_profiler_takes_the_selects(boot, fault):
    node = boot().with_queue()
    results = node.allocate([0])
    read_select = at_unit(0, copy(SQ_SELECT, results))
    node.run(COUNT_WAVES + read_select)
    assert node.read(results, 1) == [SQ_WAVES]
    node.ctl("fault", fault, 0)
    if fault == "reset":
        wait_until(lambda: node.heard() == ["reset"])
        node.outcome()
    assert node.run(read_select) == "done"
    assert node.read(results, 1) != [SQ_WAVES]


def test_a_board_vanishes_and_another_appears(boot):
    node = boot("mi210,rx9070xt", absent=[1], tenants=[{"pod": "a/b"}]).with_queue()
    node.ctl("fault", "vanish", 0)
    node.ctl("clear", "vanish", 1)
    assert node.run(COUNT_GFX9_WAVES, patience=0.3) == "pending"
    assert sorted(os.listdir(node.dir / "sysfs/class/drm")) == ["card2", "renderD129"]
    assert "gfx_target_version 120001" in node.cat("class/kfd/kfd/topology/nodes/1/properties")
    wait_until(lambda: not is_alive(node.truth()["tenants"][0]["pid"]))


@pytest.mark.parametrize("fault, gpus", [("render-eperm", 1), ("render-eacces", None)])
def test_rocr_meets_a_refused_render_node(boot, fault, gpus):
    node = boot("rx9070xt:2")
    node.ctl("fault", fault, 0)
    assert node.start() == gpus


def test_a_refused_topology_is_still_open_to_tenants(boot):
    node = boot(topology="refused", tenants=[{"pod": "a/b", **ONE_BURST}])
    assert node.cat("class/kfd/kfd/topology/nodes/1/properties", status=1) == ""
    assert node.start() in (0, None)
    node.ctl("wait")
    assert node.truth()["tenants"][0]["done"]


def test_a_sensor_read_blocks_until_cleared(boot):
    node = boot()
    node.ctl("fault", "sysfs-block", 0)
    reader = subprocess.Popen(node.words("join", "cat", node.dir / "sysfs" / DEVICE / "gpu_busy_percent"), env=node.env)
    with pytest.raises(subprocess.TimeoutExpired):
        reader.wait(0.5)
    node.ctl("clear", "sysfs-block", 0)
    assert reader.wait(30) == 0


def test_repartitioning_fails_while_a_process_holds_kfd(boot):
    node = boot("mi300x")
    node.ctl("repartition", 0, "cpx")
    assert node.start() == 8
    assert "busy" in node.ctl("repartition", 0, "spx", status=1).stderr
    node.ctl("repartition", 0, "spx", "force")
    assert [device["partition"] for device in node.truth()["devices"]] == [None]
    assert node.cat(f"{DEVICE}/current_compute_partition") == "SPX"


# The command line


def test_the_status_and_signals_are_the_commands(boot, workspace):
    idle = ["--gpus", "mi210", "--scenario", os.devnull, "--"]
    emulate(workspace, *idle, "sh", "-c", "exit 7", status=7)
    assert "cannot run no-such-program" in emulate(workspace, *idle, "no-such-program", status=127).stderr
    node = boot("mi210", tenants=[{"pod": "a/b"}])
    node.process.send_signal(signal.SIGTERM)
    assert node.process.wait(30) == 128 + signal.SIGTERM
    assert not is_alive(json.loads((node.dir / "truth.json").read_bytes())["tenants"][0]["pid"])


@pytest.mark.parametrize(
    "scenario, cause",
    [
        ("tenants:\n- pod: a/b\n  wats: 1", "line 3: unknown key 'wats'"),
        ("tenants: [{start: 5}]", "'5' is not a duration with a unit"),
        ("tenants: [{pod: b}]", "a pod is NAMESPACE/NAME"),
        ("tenants: [{gpu: 1}]", "there is no GPU 1"),
        ("tenants: [{rates: {tcp_req: 1}}]", "mi210 has no event tcp_req"),
        ("tenants: [{rates: {sq_wave: 1}}]", "no event called 'sq_wave'"),
        ("clock: manual\nclock: manual", "'clock' is given twice"),
        ("tenants: [{pod: a/b, vram: 100GiB}]", "allocating VRAM failed"),
        ("tenants: [", "scenario.yaml: line 1"),
    ],
)
def test_a_bad_scenario_names_its_fault(workspace, scenario, cause):
    path = workspace.write("scenario.yaml", scenario)
    done = emulate(workspace, "--gpus", "mi210", "--scenario", path, "--", "echo", "ran", status=FAILURE)
    assert cause in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--gpus", "mi400", "true"], "unknown board 'mi400'"),
        (["--gpus", "mi300x:9", "true"], "64 render nodes"),
        (["--gpu", "mi210", "true"], "unknown option --gpu"),
        (["--rocr", os.devnull, "true"], "libhsa-runtime64"),
        ([], "COMMAND is missing"),
        (["ctl", "truth"], "--state-dir"),
    ],
)
def test_a_bad_command_line_names_its_fault(workspace, words, cause):
    assert cause in emulate(workspace, *words, status=FAILURE).stderr


def test_a_state_directory_in_use_is_left_alone(boot, workspace):
    precious = workspace.write("sysfs/precious", "mine")
    assert "in the way" in emulate(workspace, "--state-dir", workspace.path, "true", status=FAILURE).stderr
    assert precious.read_text() == "mine"
    node = boot("mi210")
    assert "already running" in emulate(workspace, "--state-dir", node.dir, "true", status=FAILURE).stderr
    assert node.start() == 1
