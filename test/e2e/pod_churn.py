"""Runs short-lived pods on an emulated node, as a program: pod_churn.py NODE GPU_ID FIRST COUNT SECONDS_APART.

Starting ROCr would take each a tenth of a second. So a pod here is a forked process in a cgroup of its own, with a log
link and KFD's sysfs entries, which makes the queue calls itself for the probe to see.
"""

import ctypes
import os
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

AT_ONCE = 40
LIFETIME = 0.1
# The kubelet removes a log link some time after its container has ended.
LINKS_KEPT = 3 * AT_ONCE
CREATE_QUEUE, DESTROY_QUEUE = 0xC0584B02, 0xC0084B03
AQL_QUEUE = 2

libc = ctypes.PyDLL(None, use_errno=True)


def make_ioctls_succeed():
    """A seccomp filter, so that any character device can stand in for /dev/kfd."""
    load_call_number, skip_unless_ioctl = (0x20, 0, 0, 0), (0x15, 0, 1, 16)
    return_zero, allow = (0x06, 0, 0, 0x00050000), (0x06, 0, 0, 0x7FFF0000)
    steps = b"".join(struct.pack("HBBI", *step) for step in (load_call_number, skip_unless_ioctl, return_zero, allow))
    code = ctypes.create_string_buffer(steps)
    set_seccomp, filter_mode = 22, 2
    assert libc.prctl(set_seccomp, filter_mode, struct.pack("HP", 4, ctypes.addressof(code))) == 0


def cgroup2_root():
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return next(words[1] for words in mounts if words[2] == "cgroup2")


def fork_into(cgroup):
    """Moving a process afterwards would hold up every fork on the machine."""
    clone3, into_cgroup = 435, 1 << 33
    directory = os.open(cgroup, os.O_PATH)
    arguments = struct.pack("11Q", into_cgroup, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, 0, 0, directory)
    pid = libc.syscall(clone3, arguments, ctypes.c_size_t(len(arguments)))
    assert pid >= 0, os.strerror(ctypes.get_errno())
    os.close(directory)
    return pid


def write(path, text):
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    os.write(descriptor, text.encode())
    os.close(descriptor)


class Churn:
    def __init__(self, node, gpu_id):
        self.logs = f"{node}/container-logs"
        self.kfd = f"{node}/sysfs/class/kfd/kfd"
        self.gpu_id = gpu_id
        self.links = []
        self.running = {}
        self.cgroups = f"{cgroup2_root()}/wavemeter-churn-{os.getpid()}"
        self.device = os.open("/dev/full", os.O_RDWR)
        number = os.fstat(self.device).st_rdev
        assert Path(self.kfd, "dev").read_text().strip() == f"{os.major(number)}:{os.minor(number)}"

    def be_a_pod(self, number):
        """One packet stays pending until the end. Every other pod exits without destroying its queue."""
        indices = (ctypes.c_uint64 * 2)(1, 0)
        address = ctypes.addressof(indices)
        arguments = struct.pack("4Q6I4Q", 0, address, address + 8, 0, 0, self.gpu_id, AQL_QUEUE, *[0] * 7)
        queue = f"{self.kfd}/proc/{os.getpid()}/queues/0"
        os.makedirs(queue)
        write(f"{queue}/gpuid", str(self.gpu_id))
        write(f"{queue}/type", "0")
        libc.ioctl(self.device, ctypes.c_ulong(CREATE_QUEUE), arguments)
        time.sleep(LIFETIME)
        if number % 2:
            shutil.rmtree(queue)  # as the driver does before the call returns
            libc.ioctl(self.device, ctypes.c_ulong(DESTROY_QUEUE), bytes(8))

    def start(self, number):
        uid, container = f"{number:08x}-0000-4000-8000-000000000000", f"{number:012x}".ljust(64, "c")
        cgroup = f"{self.cgroups}/pod{uid}/{container}"
        os.makedirs(cgroup)
        self.links.append(f"{self.logs}/job-{number}_batch_main-{container}.log")
        os.symlink(f"/var/log/pods/batch_job-{number}_{uid}/main/0.log", self.links[-1])
        if len(self.links) > LINKS_KEPT:
            os.unlink(self.links.pop(0))
        if (pid := fork_into(cgroup)) == 0:
            try:
                self.be_a_pod(number)
            finally:
                os._exit(0)
        self.running[pid] = cgroup

    def reap(self):
        pid, _ = os.wait()
        shutil.rmtree(f"{self.kfd}/proc/{pid}")
        cgroup = self.running.pop(pid)
        os.rmdir(cgroup)
        os.rmdir(os.path.dirname(cgroup))

    def run(self, numbers, seconds_apart):
        os.mkdir(self.cgroups)
        try:
            for number in numbers:
                if len(self.running) == AT_ONCE:
                    self.reap()
                due = time.monotonic() + seconds_apart
                self.start(number)
                time.sleep(max(due - time.monotonic(), 0))
        finally:
            while self.running:
                self.reap()
            os.rmdir(self.cgroups)


def main(node, gpu_id, first, count, seconds_apart):
    churn = Churn(node, int(gpu_id))
    make_ioctls_succeed()
    os.nice(5)
    churn.run(range(int(first), int(first) + int(count)), float(seconds_apart))


if __name__ == "__main__":
    main(*sys.argv[1:])
