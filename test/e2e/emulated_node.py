"""An emulated node whose command is rocr_client.py, and the few PM4 packets that tests of the emulator need."""

import json
import resource
import select
import subprocess
import sys
from pathlib import Path

from harness import program
from harness.workspace import run
from rocr_client import halves

CLIENT = [sys.executable, "-S", str(Path(__file__).with_name("rocr_client.py"))]

GFX_INDEX, PERFMON_CONTROL = 0xC200, 0xD808
BROADCAST = 0xE0000000
SQ_SELECT, SQ_LOW, GRBM_SELECT, GRBM_LOW = 0xD9C0, 0xD1C0, 0xD840, 0xD040
GFX9_SQ_MASKS = 0x0F0FF000
SQ_WAVES = 4


def write(register, value):
    return [0xC0017900, register - 0xC000, value]


def copy(register, address, gfx12=True):
    return [0xC0044000, 0x06006200 if gfx12 else 0x02002500, register, 0, *halves(address)]


def on_xcc(xcc, dwords):
    return [0xC0002300, 1 << 24 + xcc | len(dwords), *dwords]


def at_unit(index, dwords):
    return write(GFX_INDEX, index) + dwords + write(GFX_INDEX, BROADCAST)


def start(register, value):
    return write(PERFMON_CONTROL, 0) + write(register, value) + write(PERFMON_CONTROL, 1)


SAMPLE = write(PERFMON_CONTROL, 0x401)


VIOLATION, FAILURE = 99, 125
USERPTR, EXECUTABLE, WRITABLE = 1 << 2, 1 << 30, 1 << 31
DEVICE = "class/drm/card1/device"
COUNT_WAVES = start(SQ_SELECT, SQ_WAVES)
COUNT_GFX9_WAVES = start(SQ_SELECT, SQ_WAVES | GFX9_SQ_MASKS)
ONE_BURST = {"bursts": {"count": 1, "busy": "100ms"}, "rates": {"sq_waves": 1e6}}


class Node:
    """Methods that are not defined here are those of rocr_client.Client, in the node's command."""

    def __init__(self, workspace, gpus, scenario, rocr=None):
        self.dir = workspace.node
        self.env = workspace.environment(emulated=True)
        self.process = subprocess.Popen(
            workspace.emulator(gpus, scenario, rocr) + CLIENT, env=self.env, cwd=workspace.path, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        )
        self.heard()  # it answers once the node is up

    def __getattr__(self, method):
        def call(*arguments, **options):
            print(json.dumps([method, arguments, options]), file=self.process.stdin, flush=True)
            if not select.select([self.process.stdout], [], [], 60)[0]:
                self.process.terminate()
                raise AssertionError(f"{method} did not return")
            return json.loads(self.process.stdout.readline())

        return call

    def with_queue(self, gpu=0):
        assert self.start() > gpu
        self.use(gpu)
        return self

    def words(self, subcommand, *arguments):
        return [program("wavemeter-emu"), subcommand, "--state-dir", str(self.dir), *map(str, arguments)]

    def ctl(self, *verb, status=0):
        return run(self.words("ctl", *verb), self.env, status=status)

    def cat(self, path, **options):
        """A file of the node's sysfs, as a program on the node reads it."""
        return run(self.words("join", "--", "cat", self.dir / "sysfs" / path), self.env, **options).stdout.strip()

    def truth(self):
        return json.loads(self.ctl("truth").stdout)

    def end(self):
        """Returns the emulator's exit status."""
        if self.process.returncode is None:
            self.process.communicate(timeout=30)
        return self.process.returncode

    def sq_waves(self, gfx12=True):
        """Samples the first SQ slot of each unit of a GPU with four SEs and one XCC."""
        units = [se << 16 | sa << 8 | wgp << 2 for se in range(4) for sa in range(2) for wgp in range(4)]
        units = units if gfx12 else [0x60000000 | se << 16 for se in range(4)]
        results = self.allocate([0] * len(units))
        copies = [at_unit(unit, copy(SQ_LOW, results + 4 * at, gfx12)) for at, unit in enumerate(units)]
        assert self.run(sum(copies, SAMPLE)) == "done"
        return self.read(results, len(units))


def emulate(workspace, *words, status=0):
    return run([program("wavemeter-emu"), *words], workspace.environment(emulated=True), status=status)
