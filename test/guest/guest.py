"""A QEMU guest with no disk and no network, driven through a shell on a serial port."""

import os
import re
import select
import subprocess
import time

from harness import BUILD, Metrics, program, wait_until
from image import Image, Kernel, system_program

END_OF_COMMAND = re.compile(rb"\n@status (\d+)\n")
KERNEL_COMPLAINT = re.compile(r"WARNING: (CPU|\S+ at )|BUG:|Oops|Kernel panic")
PROBE_CAPABILITIES = ("bpf", "perfmon")
READER_CAPABILITIES = ("sys_ptrace", "dac_read_search")

# The mock modules, as the exporter expects to find an amdgpu device.
MOCK_SYSFS = "/run/sysfs"
MAKE_MOCK_SYSFS = f"""
mkdir -p {MOCK_SYSFS}/class/kfd {MOCK_SYSFS}/class/drm/renderD128/device
ln -s /sys/class/misc/mock_kfd {MOCK_SYSFS}/class/kfd/kfd
printf 'DRIVER=amdgpu\\nPCI_ID=1002:7550\\nPCI_SLOT_NAME=0000:03:00.0\\n' >{MOCK_SYSFS}/class/drm/renderD128/device/uevent
"""


class Machine:
    """Boots the image, and calls prepare() once its shell answers."""

    def __init__(self, kernel, image, folder, prepare, qemu_flags=()):
        self._console = folder / "console"
        self._jobs = []
        initramfs = image.pack(folder / "initramfs")
        # Never KVM: where it is nested it can open and then hang.
        self._qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", system_program("qemu-system-x86_64"), "-accel", "tcg", "-cpu", "qemu64",
             "-m", "1024", "-nodefaults", "-display", "none", "-no-reboot", "-nic", "none", "-kernel", kernel.image,
             "-initrd", initramfs, "-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests",
             "-serial", f"file:{self._console}", "-serial", "stdio", *qemu_flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        try:
            self._read_until(re.compile(b"ready\n"), "the boot")
            prepare()
        except BaseException:
            self.__exit__()
            raise
        finally:
            initramfs.unlink()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._qemu.kill()
        self._qemu.communicate()

    def _read_until(self, pattern, what, timeout=180.0):
        deadline = time.monotonic() + timeout
        received = b""
        while not (match := pattern.search(received)):
            readable, _, _ = select.select([self._qemu.stdout], [], [], max(deadline - time.monotonic(), 0))
            more = os.read(self._qemu.stdout.fileno(), 65536) if readable else b""
            assert more, f"the guest stopped answering during {what}:\n{received[-2000:]!r}\n{self.console[-4000:]}"
            received += more
        return received[: match.start()].decode(errors="replace"), match

    @property
    def console(self):
        return self._console.read_text(errors="replace") if self._console.exists() else ""

    def assert_kernel_is_sound(self):
        log = self.run("dmesg -c")
        assert not KERNEL_COMPLAINT.search(log), log[-6000:]

    def attempt(self, command):
        """Returns the status and the output of a shell command."""
        # In a subshell, since the shell drops its own output when a job's end interrupts the write.
        self._qemu.stdin.write(f"{{ {command}\n}} </dev/null; (printf '\\n@status %d\\n' $?)\n".encode())
        output, end = self._read_until(END_OF_COMMAND, repr(command))
        return int(end[1]), output

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, f"{command!r} ended with {status}:\n{output}"
        return output

    def start(self, command):
        log = f"/tmp/job-{len(self._jobs)}"
        self._jobs.append(Job(self, int(self.run(f"{command} >{log} 2>&1 & (echo $!)")), log))
        return self._jobs[-1]

    def end_jobs(self):
        for job in self._jobs:
            if job.running:
                job.kill()


class Guest(Machine):
    """With the real amdgpu and scheduler, and the mock modules."""

    def __init__(self, series, folder, programs=(), qemu_flags=()):
        self.series = series
        self._driver = None
        kernel = Kernel(series)
        image = Image(folder / "root")
        for path in (program("wavemeter"), BUILD / "test/test-tenant", system_program("setpriv"),
                     system_program("bpftool"), *programs):
            image.add_program(path)
        driver = image.add_modules(kernel.modules_for("amdgpu"))
        image.add_modules(kernel.build_mock_modules(folder / "modules"))

        def prepare():
            self.load(*(name for name in driver if name not in ("amdgpu", "gpu_sched")))
            self.run(MAKE_MOCK_SYSFS)

        super().__init__(kernel, image, folder, prepare, qemu_flags)

    def load(self, *modules, btf="with_btf"):
        self.run(" && ".join(f"insmod /modules/{btf}/{name}.ko" for name in modules))

    def use_driver(self, btf):
        """Has the real scheduler and amdgpu loaded, "with_btf" or "without_btf", and the mocks beside them."""
        if btf == self._driver:
            return
        if self._driver:
            self.run("rmmod mock_kfd mock_drm amdgpu gpu_sched")
        self.load("gpu_sched", "amdgpu", "mock_drm", "mock_kfd", btf=btf)
        self._driver = btf

    def tenant(self, steps, cgroup=""):
        """See test/support/test_tenant.cpp."""
        folder = f"/sys/fs/cgroup/{cgroup}"
        return self.start(f"sh -c 'mkdir -p {folder} && echo 0 >{folder}/cgroup.procs && exec test-tenant {steps}'")

    def bpf_objects(self):
        """The names of the kernel's BPF programs and maps, and the kinds of its links."""
        listing = self.run("bpftool prog show; bpftool map show; bpftool link show")
        # The last two are what bpftool itself loads.
        return [name or kind for kind, name in re.findall(r"^\d+: (\S+)(?: +name (\S+))?", listing, re.MULTILINE)
                if not name.startswith(("pid_iter", "libbpf_"))]


class Job:
    """A command in the guest's background."""

    def __init__(self, guest, pid, log):
        self.guest, self.pid, self._log = guest, pid, log
        self.running = True

    @property
    def output(self):
        return self.guest.run(f"cat {self._log}")

    def signal(self, name):
        self.guest.run(f"kill -{name} {self.pid}")

    def kill(self):
        self.guest.attempt(f"kill -KILL {self.pid}")
        self.wait(None)

    def wait(self, status=0):
        """Returns its output."""
        self.running = False
        ended_with, _ = self.guest.attempt(f"wait {self.pid}")
        output = self.output
        assert status in (None, ended_with), f"it ended with {ended_with}:\n{output}"
        return output


class Exporter:
    """`wavemeter serve` in the guest, by default as a user other than root who has only the capabilities it needs."""

    def __init__(self, guest, flags="", capabilities=PROBE_CAPABILITIES + READER_CAPABILITIES, sysfs=MOCK_SYSFS,
                 user=1000, locked_kib=None):
        self.guest = guest
        self._last_scrape = ""
        sets = ",".join(["-all", *(f"+{name}" for name in capabilities)])
        # Only the oldest kernel needs what the packaged service sets.
        locked_kib = locked_kib or ("unlimited" if guest.series == "5.10" else 64)
        guest.run(f"rm -rf /run/wavemeter && mkdir /run/wavemeter && chown {user} /run/wavemeter")
        guest.run(f"ulimit -l {locked_kib}")
        self.job = guest.start(
            f"/opt/bin/setpriv --reuid {user} --regid {user} --clear-groups --bounding-set {sets} --inh-caps {sets} "
            f"--ambient-caps {sets} wavemeter serve --web.listen-address 127.0.0.1:9420 --path.sysfs {sysfs} "
            f"--path.state /run/wavemeter --no-collector.counters --no-collector.podresources --log.level debug {flags}")

    def __enter__(self):
        try:
            wait_until(self._is_ready, "/readyz", timeout=180, interval=0.3)
        except BaseException as failure:
            self.__exit__(failure)
            raise
        return self

    def __exit__(self, failure, *_):
        self.guest.attempt(f"kill {self.job.pid}")
        if failure:
            print(self.job.wait(None)[-8000:], self._last_scrape)
        else:
            self.job.wait()

    def _is_ready(self):
        self.job.signal(0)
        return self.guest.attempt("wget -qO- http://127.0.0.1:9420/readyz")[0] == 0

    def scrape(self):
        # The serial port is slow, and help texts are most of a scrape.
        self._last_scrape = self.guest.run("wget -qO- http://127.0.0.1:9420/metrics | grep -v '^# HELP'")
        return Metrics(self._last_scrape)

    def wait_for(self, condition):
        """Scrapes until condition(metrics) holds, and returns that scrape."""
        return wait_until(lambda: condition(metrics := self.scrape()) and metrics,
                          f"the scrape wanted at line {condition.__code__.co_firstlineno}", interval=0.3)

    def descriptors(self):
        """What it has open, apart from connections and files that it may just be reading."""
        # ls fails if one of those is closed meanwhile, but lists the rest.
        listing = self.guest.run(f"ls -l /proc/{self.job.pid}/fd | grep anon_inode")
        return sorted(re.findall(r"-> (anon_inode:\S+)", listing))
