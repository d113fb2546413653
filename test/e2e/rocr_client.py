"""A bare user of ROCr, for testing the emulator without the product.

Each line of standard input is JSON: the name of a method of Client, its arguments, and its keyword arguments. The
result is printed as one line.
"""

import ctypes
import fcntl
import json
import os
import struct
import sys
import time
from ctypes import byref, c_int64, c_uint32, c_uint64, c_void_p

CPU, GPU = 0, 1
INFO_DEVICE, INFO_DRIVER_UID = 17, 0xA112
EXECUTABLE = 4
SLOTS = 64
VENDOR_HEADER = 0x11500  # format 1, with a barrier and system-wide fences
VISITOR = ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_void_p)
QUEUE_ERROR_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int, c_void_p, c_void_p)
SYSTEM_EVENT_HANDLER = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(c_uint32), c_void_p)


def halves(number):
    return [number & 0xFFFFFFFF, number >> 32]


class Client:
    def __init__(self):
        prefix = os.environ.get("WAVEMETER_ROCR_PATH")
        if prefix and os.path.exists(newer := f"{prefix}/lib/libstdc++.so.6"):
            ctypes.CDLL(newer)  # Debian's ROCr does not look beside itself
        self.hsa = ctypes.CDLL(f"{prefix}/lib/libhsa-runtime64.so.1" if prefix else "libhsa-runtime64.so.1")
        self.hsa.hsa_signal_wait_scacquire.restype = c_int64
        self.hsa.hsa_queue_add_write_index_relaxed.restype = c_uint64
        self.reports = []
        self.on_queue_error = QUEUE_ERROR_HANDLER(lambda *_: self.reports.append("queue error"))
        self.on_system_event = SYSTEM_EVENT_HANDLER(self._note_system_event)

    def _note_system_event(self, event, _):
        self.reports.append(["memory fault", "reset"][event[0]])
        return 0

    def _call(self, name, *arguments):
        status = getattr(self.hsa, name)(*arguments)
        assert status == 0, f"{name} failed with {status:#x}"

    def _list(self, name, *arguments):
        found = []
        self._call(name, *arguments, VISITOR(lambda handle, _: found.append(c_uint64(handle)) or 0), None)
        return found

    def _ask(self, agent, question):
        answer = c_uint32()
        self._call("hsa_agent_get_info", agent, question, byref(answer))
        return answer.value

    def start(self):
        """Returns the number of GPUs, or None if ROCr cannot start."""
        if self.hsa.hsa_init() != 0:
            return None
        self._call("hsa_amd_register_system_event_handler", self.on_system_event, None)
        agents = self._list("hsa_iterate_agents")
        self.gpus = [agent for agent in agents if self._ask(agent, INFO_DEVICE) == GPU]
        self.pool = self._list("hsa_amd_agent_iterate_memory_pools", agents[0])[0]
        return len(self.gpus)

    def use(self, gpu):
        """Makes a queue, to which later packets go."""
        self.gpu, self.queue, self.signal = self.gpus[gpu], c_void_p(), c_uint64()
        self._call("hsa_queue_create", self.gpu, SLOTS, 1, self.on_queue_error, None, 0, 0, byref(self.queue))
        self._call("hsa_signal_create", c_int64(0), 0, None, byref(self.signal))

    def allocate(self, dwords, mapped=True):
        memory = c_void_p()
        size = ctypes.c_size_t(4 * len(dwords))
        if self.hsa.hsa_amd_memory_pool_allocate(self.pool, size, EXECUTABLE, byref(memory)) != 0:
            self._call("hsa_amd_memory_pool_allocate", self.pool, size, 0, byref(memory))
        if mapped:
            self._call("hsa_amd_agents_allow_access", 1, byref(self.gpu), None, memory)
        (c_uint32 * len(dwords)).from_address(memory.value)[:] = dwords
        return memory.value

    def allocate_from_driver(self, dwords, flags):
        """This ROCr makes all host memory executable and writable, so other kinds need the driver's own calls."""
        memory = (c_uint32 * len(dwords))(*dwords)
        self.kept = memory
        address, gpu_id = ctypes.addressof(memory), c_uint32(self._ask(self.gpu, INFO_DRIVER_UID))
        allocation = bytearray(struct.pack("4Q2I", address, 4 * len(dwords), 0, address, gpu_id.value, flags))
        with open("/dev/kfd", "rb") as kfd:
            fcntl.ioctl(kfd, 0xC0284B16, allocation)
            fcntl.ioctl(kfd, 0xC0184B18, allocation[16:24] + struct.pack("Q2I", ctypes.addressof(gpu_id), 1, 0))
        return address

    def read(self, address, dwords):
        return list((c_uint32 * dwords).from_address(address))

    def submit(self, dwords):
        """Rings for a packet of up to 14 dwords; the signal is added."""
        ring, doorbell = (c_uint64 * 2).from_address(self.queue.value + 8)
        index = self.hsa.hsa_queue_add_write_index_relaxed(self.queue, c_uint64(1))
        slot = (c_uint32 * 16).from_address(ring + index % SLOTS * 64)
        self.hsa.hsa_signal_store_screlease(self.signal, c_int64(1))
        slot[1:] = dwords[1:] + [0] * (14 - len(dwords)) + halves(self.signal.value)
        slot[0] = dwords[0]
        self.hsa.hsa_signal_store_screlease(c_uint64(doorbell), c_int64(index))

    def outcome(self, patience=30):
        """ "done", "pending", or what ROCr reported."""
        deadline = time.monotonic() + patience
        while not self.reports and time.monotonic() < deadline:
            if self.hsa.hsa_signal_wait_scacquire(self.signal, 2, c_int64(1), c_uint64(20_000_000), 0) < 1:
                return "done"
        return self.reports.pop() if self.reports else "pending"

    def sleep_until_done(self):
        """One blocked wait with no timeout, which only the signal's event can end."""
        return self.hsa.hsa_signal_wait_scacquire(self.signal, 2, c_int64(1), c_uint64(2**64 - 1), 0)

    def run_at(self, address, dwords, patience=30):
        self.submit([VENDOR_HEADER, 0xC0023F00, *halves(address), dwords | 1 << 23, 10])
        return self.outcome(patience)

    def run(self, dwords, patience=30):
        return self.run_at(self.allocate(dwords), len(dwords), patience)

    def dispatch(self, code, group, grid):
        self.submit([1 << 16 | 2, group | 1 << 16, 1, grid, 1, 1, 0, 0, *halves(code)])

    def new_signal(self, value):
        signal = c_uint64()
        self._call("hsa_signal_create", c_int64(value), 0, None, byref(signal))
        return signal.value

    def set_signal(self, signal, value):
        self.hsa.hsa_signal_store_screlease(c_uint64(signal), c_int64(value))

    def fill(self, address, value, dwords):
        self._call("hsa_amd_memory_fill", c_void_p(address), value, ctypes.c_size_t(dwords))

    def read_index(self):
        return self.hsa.hsa_queue_load_read_index_scacquire(self.queue)

    def heard(self):
        return self.reports

    def profiler(self, gpu, lock, request=0xC0284B86, payload=2):
        """Returns the error number."""
        dwords = [0] * payload + [self._ask(self.gpus[gpu], INFO_DRIVER_UID), lock, lock] + [0] * 7
        try:
            with open("/dev/kfd", "rb") as kfd:
                fcntl.ioctl(kfd, request, bytearray(struct.pack("10I", *dwords[:10])))
        except OSError as error:
            return error.errno
        return 0


if __name__ == "__main__":
    client = Client()
    for line in sys.stdin:
        method, arguments, options = json.loads(line)
        print(json.dumps(getattr(client, method)(*arguments, **options)), flush=True)
    os._exit(0)  # ROCr's threads may still call the handlers
