"""The calls of AMD's HIP runtime that the programs in this folder need. conda-forge's package has no headers."""

import collections
import ctypes
import math
from ctypes import byref, c_float, c_size_t, c_void_p
from pathlib import Path

BY_ADDRESS = 4  # hipMemcpyDefault
WAVE_SIZE_ATTRIBUTE = 87  # hipDeviceAttributeWarpSize

_library = ctypes.CDLL("libamdhip64.so.6")
_library.hipGetErrorName.restype = ctypes.c_char_p


def call(name, *arguments):
    if status := getattr(_library, name)(*arguments):
        raise RuntimeError(f"{name}: {_library.hipGetErrorName(status).decode()}")


def create(name, *arguments, kind=c_void_p):
    """For a call whose first argument receives the result."""
    result = kind()
    call(name, byref(result), *arguments)
    return result


def rename_process(name):
    Path("/proc/self/comm").write_text(name)


def device_memory(size):
    return create("hipMalloc", c_size_t(size)).value


def pinned_memory(size):
    return create("hipHostMalloc", c_size_t(size), 0).value


class Event:
    def __init__(self, stream):
        self.handle = create("hipEventCreate")
        call("hipEventRecord", self.handle, stream.handle)

    def seconds_since(self, earlier):
        call("hipEventSynchronize", self.handle)
        return create("hipEventElapsedTime", earlier.handle, self.handle, kind=c_float).value / 1000


class Stream:
    def __init__(self):
        self.handle = create("hipStreamCreate")

    def copy(self, destination, source, size):
        call("hipMemcpyAsync", c_void_p(destination), c_void_p(source), c_size_t(size), BY_ADDRESS, self.handle)

    def fill(self, destination, byte, size):
        call("hipMemsetAsync", c_void_p(destination), byte, c_size_t(size), self.handle)

    def wait_for(self, event):
        call("hipStreamWaitEvent", self.handle, event.handle, 0)

    def synchronize(self):
        call("hipStreamSynchronize", self.handle)


class Module:
    """A code object whose kernels each take one pointer. `launched` is the program's own count of what it ran."""

    def __init__(self, path):
        self.image = Path(path).read_bytes()
        self.handle = create("hipModuleLoadData", self.image)
        self.wave_size = create("hipDeviceGetAttribute", WAVE_SIZE_ATTRIBUTE, 0, kind=ctypes.c_int).value
        self.launched = collections.defaultdict(collections.Counter)

    def launch(self, stream, name, groups, group_size, address):
        kernel = create("hipModuleGetFunction", self.handle, name.encode())
        argument = c_void_p(address)
        arguments = (c_void_p * 1)(ctypes.addressof(argument))
        call("hipModuleLaunchKernel", kernel, groups, 1, 1, group_size, 1, 1, 0, stream.handle, arguments, None)
        self.launched[name].update(dispatches=1, waves=groups * math.ceil(group_size / self.wave_size))
