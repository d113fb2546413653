"""Programs on AMD's HIP runtime, on the emulator and beside the daemon. They are in hip/."""

import json
import os
from pathlib import Path

import pytest
from counting import FIRST, seconds
from harness import CACHE
from harness.workspace import run

HIP = CACHE / "hip-6.3.3"
PROGRAMS = Path(__file__).with_name("hip")
TARGETS = {"rx9070xt": "gfx1201", "mi210": "gfx90a", "mi300x": "gfx942"}
WAVES = "amdgpu_workload_sq_waves_total"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not HIP.exists(), reason="needs scripts/setup all")]


def hip_program(name, *arguments):
    return ["env", f"LD_LIBRARY_PATH={HIP / 'lib'}", PROGRAMS / name, *arguments]


def compile_kernels(workspace, board):
    code_object = workspace.path / "kernels.hsaco"
    run(["clang-22", "-x", "cl", "-cl-no-stdinc", "--target=amdgcn-amd-amdhsa", f"-mcpu={TARGETS[board]}", "-nogpulib",
         "-mcode-object-version=5", "-O2", PROGRAMS / "kernels.cl", "-o", code_object], workspace.environment())
    return code_object


def process_named(truth, comm):
    [process] = [process for process in truth["processes"] if process["comm"] == comm]
    return process


@pytest.mark.parametrize(("board", "variables"), [("rx9070xt", {}), ("mi210", {"HSA_USE_SVM": 0})], ids=["svm", "userptr"])
def test_copies_and_fills_move_every_byte_and_no_other(workspace, board, variables):
    run([*workspace.emulator(board, {}), *hip_program("copies")], workspace.environment(True, variables))
    ran = process_named(json.loads((workspace.node / "truth.json").read_bytes()), "copies")["kernels"]
    assert ran.keys() >= {"rocr:copy_aligned", "rocr:copy_misaligned", "__amd_rocclr_copyBuffer",
                          "__amd_rocclr_fillBufferAligned"}


@pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
@pytest.mark.parametrize("board", TARGETS)
def test_a_program_with_two_streams_is_named_and_billed_its_exact_waves(serve, board):
    node = serve(board, {})
    command = hip_program("two_streams", compile_kernels(node.workspace, board))
    node.wait_for(lambda m: seconds(m, FIRST) > 0, "the sampler to count")
    launched = json.loads(run([*node.emu("join", "--"), *command], node.env).stdout)

    ran = process_named(node.truth(), "two_streams")["kernels"]
    of_runtime = {name: ran.pop(name) for name in list(ran) if name.startswith(("rocr:", "__amd_rocclr_"))}
    assert ran == launched and launched.keys() == {"produce", "consume"} and of_runtime
    waves = sum(kernel["waves"] for kernel in [*launched.values(), *of_runtime.values()])

    node.wait_for(lambda m: m.sum(WAVES) >= waves, f"{waves} waves")
    node.run("pause")
    metrics = node.scrape()
    assert metrics.sum("amdgpu_sq_waves_total") == waves
    assert {who: n for who, n in metrics.sum_by(WAVES, ("kind", "name")).items() if n} == {("process", "two_streams"): waves}
