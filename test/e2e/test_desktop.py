"""A desktop with an APU, as its procfs and sysfs show it, and `top` for a user who is not root."""

import contextlib
import grp
import os
import re
import shutil
import socket
import struct
import threading
import time
from pathlib import Path

import pytest

from harness import program, wait_until
from harness.workspace import run

GPU = "0000:c4:00.0"
MIB = 2**20
GTT, VRAM, ACTIVE = (f"amdgpu_workload_{name}" for name in ("gtt_bytes", "vram_bytes", "active_seconds_total"))
APPS = "/user.slice/user-1000.slice/user@1000.service/app.slice"
NOBODY = 65534


class Desktop:
    def __init__(self, workspace, kfd_pool_mib=16384):
        self.workspace = workspace
        self.clients = {}
        self.flags = ["--no-collector.counters", "--no-collector.ebpf", "--path.procfs", workspace.path / "proc"]
        card, node = "sysfs/class/drm/card0/device", "sysfs/class/kfd/kfd/topology/nodes/1"
        for path, content in {
            f"{card}/uevent": f"DRIVER=amdgpu\nPCI_ID=1002:150E\nPCI_SLOT_NAME={GPU}",
            f"{card}/drm/renderD128/dev": "226:128",
            f"{card}/mem_info_vram_total": 512 * MIB,
            f"{card}/mem_info_gtt_total": 16384 * MIB,
            f"{card}/mem_info_gtt_used": 10240 * MIB,
            f"{node}/gpu_id": 77,
            f"{node}/properties": "simd_count 32\ndrm_render_minor 128",
            f"{node}/mem_banks/0/properties": f"size_in_bytes {kfd_pool_mib * MIB}",
        }.items():
            workspace.write(path, f"{content}\n")

    def process(self, pid, comm, cgroup):
        self.workspace.write(f"proc/{pid}/stat", f"{pid} ({comm}) S 1{' 0' * 17} {pid} 0\n")
        self.workspace.write(f"proc/{pid}/cgroup", f"0::{cgroup}\n")

    def open(self, pid, fd, fdinfo):
        """`fdinfo` makes the file's text from the seconds that have passed."""
        self.clients[f"proc/{pid}/fdinfo/{fd}"] = fdinfo
        self.workspace.write(f"proc/{pid}/fdinfo/{fd}", fdinfo(0))
        (self.workspace.path / f"proc/{pid}/fd").mkdir(exist_ok=True)
        (self.workspace.path / f"proc/{pid}/fd/{fd}").symlink_to("/dev/dri/renderD128")

    def rocm(self, pid, requested_mib):
        for name, value in {"queues/0/gpuid": 77, "queues/0/type": 0, "vram_77": requested_mib * MIB}.items():
            self.workspace.write(f"sysfs/class/kfd/kfd/proc/{pid}/{name}", f"{value}\n")

    @contextlib.contextmanager
    def working(self):
        began, done = time.monotonic(), threading.Event()

        def work():
            while not done.wait(0.05):
                for path, fdinfo in self.clients.items():
                    self.workspace.write(path, fdinfo(time.monotonic() - began))

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def client(number, vram_mib, gtt_mib, load=0.0):
    return lambda seconds: (f"drm-driver:\tamdgpu\ndrm-client-id:\t{number}\ndrm-pdev:\t{GPU}\n"
                            f"drm-resident-vram:\t{vram_mib} MiB\ndrm-resident-gtt:\t{gtt_mib} MiB\n"
                            f"drm-engine-gfx:\t{int(seconds * load * 1e9)} ns\n")


def test_a_compositor_and_a_browser_share_the_gpu(workspace, serve):
    desktop = Desktop(workspace)
    desktop.process(300, "systemd-logind", "/system.slice/systemd-logind.service")
    desktop.process(900, "sway", "/user.slice/user-1000.slice/session-2.scope")
    for pid, fd in [(300, 20), (900, 9), (900, 10)]:  # the display, which the first opened for the second
        desktop.open(pid, fd, client(1, 200, 100, load=0.1))
    for pid, load in [(1000, 0.6), (1001, 0)]:
        desktop.process(pid, "firefox", f"{APPS}/app-firefox-1.scope")
        desktop.open(pid, 30, client(pid, 100, 512, load))

    with desktop.working():
        node = serve(workspace=workspace, flags=desktop.flags)
        metrics = node.wait_for(lambda m: m.sum(ACTIVE, name="firefox") > 1.5)
        screen = node.run("top").stdout
    assert metrics.sum_by(GTT, "name") == {"sway": 100 * MIB, "firefox": 1024 * MIB}
    assert metrics.sum_by(VRAM, "name") == {"sway": 200 * MIB, "firefox": 200 * MIB}
    assert 0 < metrics.sum(ACTIVE, name="sway") < metrics.sum(ACTIVE, name="firefox") / 3
    assert "APU: all watts include the CPU. GTT GiB: 10.0/16.0" in screen
    assert re.search(r"VRAM +GTT UNSURE METHOD\n0 +firefox .* 0\.2 +1\.0 +- \w+\n0 +sway ", screen)
    assert max(map(len, screen.splitlines())) <= 80


@pytest.mark.parametrize("kfd_pool_mib, family", [(16384, GTT), (512, VRAM)], ids=["gtt", "carve-out"])
def test_what_kfd_calls_vram_is_counted_once_and_where_it_lies(workspace, serve, kfd_pool_mib, family):
    desktop = Desktop(workspace, kfd_pool_mib)
    for pid, name in [(500, "open"), (600, "closed")]:
        desktop.process(pid, "python", f"/system.slice/{name}.service")
        desktop.rocm(pid, 400)
    held = (2, 420) if family == GTT else (402, 20)
    desktop.open(500, 4, client(1, *held))

    node = serve(workspace=workspace, flags=desktop.flags)
    metrics = node.wait_for(lambda m: m.select(family, name="closed.service") and m.select(GTT, name="open.service"))
    assert (metrics.value(VRAM, name="open.service") / MIB, metrics.value(GTT, name="open.service") / MIB) == held
    assert metrics.value(family, name="closed.service") == 400 * MIB
    assert not metrics.select(VRAM if family == GTT else GTT, name="closed.service")


def test_an_old_kernels_clients_in_lxc_containers_are_told_apart(workspace, serve):
    desktop = Desktop(workspace)
    for pid, name, rings in [(700, "media-server-one", "dec0:\t40.0%\n"), (800, "media-server-two", "")]:
        desktop.process(pid, "player", f"/lxc.payload.{name}/system.slice/media.service")
        text = f"pdev:\t{GPU}\npasid:\t{pid}\nvram mem:\t{pid} kB\ngtt mem:\t0 kB\n{rings}"
        for fd in (5, 6):
            desktop.open(pid, fd, lambda _, text=text: text)

    began = time.monotonic()
    metrics = serve(workspace=workspace, flags=desktop.flags).wait_for(lambda m: m.sum(ACTIVE, kind="container") > 0.5)
    assert metrics.sum_by(VRAM, "name", kind="container") == {"media-server-one": 716800, "media-server-two": 819200}
    assert metrics.sum(ACTIVE, name="media-server-one") <= 0.4 * (time.monotonic() - began)
    assert metrics.sum(ACTIVE, name="media-server-two") == 0


@pytest.fixture
def as_user(workspace):
    """Runs wavemeter as a user who is not root, on the files of the daemon's node."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    binary = shutil.copy(program("wavemeter"), workspace.path)  # the checkout may be closed to that user

    def run_as_user(*args, groups=(), **options):
        paths = {"WAVEMETER_PATH_SYSFS": workspace.node / "sysfs", "WAVEMETER_PATH_CONTROL_SOCKET": socket_in(workspace)}
        return run([binary, *args], workspace.environment(overrides=paths), user=NOBODY, group=NOBODY,
                   extra_groups=groups, **options)

    return run_as_user


def socket_in(workspace):
    return workspace.path / "run/control.sock"


def serve_for(group, workspace, serve):
    flags = ["--path.control-socket", socket_in(workspace), "--control.group", group]
    return serve("rx9070xt", {"tenants": [{"process": "game"}]}, workspace=workspace, flags=flags)


def replies_to(requests, path, gid):
    """What the daemon says to a client of that group which does not ask first whether it may."""
    with socket.socket(socket.AF_UNIX) as connection:
        os.setegid(gid)
        os.seteuid(NOBODY)
        try:
            connection.connect(str(path))
        finally:
            os.seteuid(0)
            os.setegid(0)
        for request in requests:
            connection.sendall(struct.pack("I", len(request)) + request.encode())
            (size,) = struct.unpack("I", connection.recv(4, socket.MSG_WAITALL))
            yield connection.recv(size, socket.MSG_WAITALL).decode()


def test_the_group_watches_through_the_daemon_and_changes_nothing(workspace, serve, as_user):
    video = grp.getgrnam("video").gr_gid
    node = serve_for("video", workspace, serve)

    def screen_with_shares():
        text = as_user("top", groups=[video]).stdout
        return text if re.search(r"^0 +game +100%", text, re.M) else None

    screen = wait_until(screen_with_shares, "the tenant's share")
    assert "from the daemon" in screen and "SE3" in screen and "sampl" not in screen
    for command in (["pause"], ["stat", "--", "true"]):
        assert "may only watch" in as_user(*command, groups=[video], status=1).stderr
    requests = ["pause\n", "pause-for\n1000000000\n", "resume\n", "borrow\n", "save"]
    assert [reply[:10] for reply in replies_to(requests, socket_in(workspace), video)] == ["-only root"] * len(requests)
    assert node.scrape().reason("counters") == "ok"

    outsider = " ".join(as_user("top").stdout.split())
    assert "without counters: only root may control the daemon, and the group video watch it" in outsider


def test_by_itself_top_says_what_it_lacks_and_lists_no_sampler(workspace, serve, as_user):
    node = serve_for("", workspace, serve)
    node.wait_for(lambda m: m.reason("counters") == "ok")
    assert list((workspace.node / f"sysfs/class/kfd/kfd/proc/{node.sampler_pid}/queues").iterdir())

    screen = as_user("top").stdout
    assert re.search(r"^0 +\d+ game ", screen, re.M) and "sampl" not in screen
    for lack in ("without counters", "control.group", "No privileges for eBPF", "other users' graphics"):
        assert lack in " ".join(screen.split())


def test_a_tenant_does_not_escape_by_the_samplers_name(serve):
    node = serve("rx9070xt", {"tenants": [{"process": "wavemeter-sampl"}]})
    [tenant] = node.truth()["tenants"]
    assert Path(f"/proc/{tenant['pid']}/comm").read_text() == "wavemeter-sampl\n"
    node.wait_for(lambda m: m.sum("amdgpu_workload_sq_waves_total", name="wavemeter-sampl") > 0)


def test_a_group_that_does_not_exist_is_reported_and_admits_nobody(workspace, serve):
    node = serve(workspace=workspace, flags=["--control.group", "no-such-group"])
    node.wait_for(lambda m: m.reason("control") == "no_group")
    assert Path(node.env["WAVEMETER_PATH_CONTROL_SOCKET"]).stat().st_mode & 0o777 == 0o600
