"""The emulator's counters, tenants and sensors, seen by a client of real ROCr that is not the product."""

import errno
import json
import os
import struct
import subprocess
from pathlib import Path

import pytest
from emulated_node import COUNT_GFX9_WAVES, COUNT_WAVES, DEVICE, FAILURE, ONE_BURST, SQ_SELECT, copy
from harness import is_alive, wait_until
from harness.workspace import run


def test_cells_differ_saturate_and_add_up_to_the_timetable(boot):
    rate = 9e11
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
    assert min(cells) < 2**32 < max(cells) and len(set(cells)) == 32
    assert seen == [min(value, 2**32 - 1) for value in cells]
    assert truth["tenants"][0]["packets"] == 4


@pytest.mark.parametrize("abi, call", [
    ("dkms", {}), ("dkms_0x28", {"request": 0xC0284B28}), ("mainline_v2", {"request": 0xC0104B28, "payload": 1})])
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


@pytest.mark.skipif(os.geteuid() != 0, reason="the ioctl needs CAP_PERFMON")
def test_a_short_request_loses_the_enable_flag_and_each_lock_is_counted(boot):
    node = boot("mi50", profiler_ioctl="dkms_0x28", tenants=[{"process": "busy", "queue": "before"}]).with_queue()
    node.run(COUNT_GFX9_WAVES)
    assert node.profiler(0, 1, request=0xC0104B28) == 0
    busy = node.truth()["devices"][0]["busy_seconds"]
    wait_until(lambda: node.truth()["devices"][0]["busy_seconds"] > busy)
    assert sum(node.sq_waves(gfx12=False)) == 0
    assert [node.profiler(0, lock, request=0xC0284B28) for lock in (0, 1)] == [0, 0]
    wait_until(lambda: sum(node.sq_waves(gfx12=False)) > 0)
    assert node.end() == 0
    [board] = json.loads((node.dir / "truth.json").read_bytes())["boards"]
    assert (board["profiler_locks"], board["profiler_unlocks"], board["profiler_locks_abandoned"]) == (2, 1, 1)


def test_the_clock_falls_at_rest_and_gfxoff_stops_it(boot):
    node = boot("rx9070xt,mi210", gfxoff="clears_selects").with_queue()
    node.run(COUNT_WAVES)
    wait_until(lambda: node.cat(f"{DEVICE}/hwmon/hwmon2/freq1_input") == "0")
    assert node.cat("class/drm/card2/device/hwmon/hwmon3/freq1_input") == "283000000"
    select = node.allocate([7])
    assert node.run(copy(SQ_SELECT, select)) == "done" and node.read(select, 1) == [0]


def test_stuck_counters_move_at_a_profiling_level(boot):
    node = boot(stuck_counters=["SQ"], tenants=[{"process": "busy"}]).with_queue()
    node.run(COUNT_WAVES)
    wait_until(lambda: node.truth()["devices"][0]["busy_seconds"] > 0.1)
    assert sum(node.sq_waves()) == 0
    (node.dir / "sysfs" / DEVICE / "power_dpm_force_performance_level").write_text("profile_standard\n")
    wait_until(lambda: sum(node.sq_waves()) > 0)


@pytest.mark.parametrize("read_index, while_running, wave_size", [("at_completion", 0, 32), ("at_launch", 1, 64)])
def test_a_real_kernel_counts_its_waves_and_moves_the_read_index(boot, read_index, while_running, wave_size):
    node = boot(read_index=read_index, wave_time="1ms").with_queue()
    code = node.allocate([0] * 14 + [(wave_size == 32) << 10, 0])
    node.run(COUNT_WAVES)
    node.dispatch(code, 256, 1024)
    assert node.outcome() == "done"
    assert sum(node.sq_waves()) == 1024 // wave_size
    assert node.truth()["devices"][0]["busy_seconds"] == pytest.approx(1.024 / wave_size)
    before = node.read_index()
    node.dispatch(code, 256, 2**30)
    wait_until(lambda: node.truth()["devices"][0]["busy_seconds"] > 0.1 and node.read_index() == before + while_running)


def test_a_blocked_wait_is_woken(boot):
    node = boot(wave_time="300ms").with_queue()
    node.dispatch(node.allocate([0] * 16), 32, 32)
    assert node.sleep_until_done() == 0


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
