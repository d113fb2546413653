"""Programs on AMD's HIP runtime, on the emulator and beside the daemon. They are in hip/."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from accuracy import ACTIVE, scrape_after
from counting import FIRST, SECOND, seconds
from harness import CACHE
from harness.workspace import run

HIP = CACHE / "hip-6.3.3"
PROGRAMS = Path(__file__).with_name("hip")
TARGETS = {"rx9070xt": "gfx1201", "mi210": "gfx90a", "mi300x": "gfx942"}
WAVES = "amdgpu_workload_sq_waves_total"
QUEUES = "wavemeter_activity_queues"
WAITING = "amdgpu_workload_waiting_seconds_total"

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


@contextlib.contextmanager
def running(node, *commands):
    """Programs that say when they are ready, and end with their input."""
    with contextlib.ExitStack() as stack:
        programs = []
        for command in commands:
            programs.append(stack.enter_context(subprocess.Popen(
                [*node.emu("join", "--"), *map(str, command)], env=node.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)))
            stack.callback(programs[-1].kill)
        assert [program.stdout.readline() for program in programs] == [b"ready\n"] * len(programs)
        yield
        for program in programs:
            program.stdin.close()
        assert [program.wait(60) for program in programs] == [0] * len(programs)


@pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
@pytest.mark.parametrize(("board", "read_index"), [
    ("rx9070xt", "at_launch"), ("mi300x", "at_completion"),
    *([("rx9070xt", "at_completion"), ("mi300x", "at_launch")] if "WAVEMETER_SEEDS" in os.environ else [])])
def test_two_programs_that_are_always_busy_are_told_apart(serve, board, read_index):
    node = serve(board, {"read_index": read_index, "wave_time": "2us"})
    kernels = compile_kernels(node.workspace, board)
    node.wait_for(lambda m: seconds(m, FIRST) > 0, "the sampler to count")
    # The emulator's shortest kernel takes as long as 50 waves do, so these are busy at about 10:1.
    sizes = {"wide": (1000, 256), "narrow": (2, 96)}
    with running(node, *(hip_program("busy", name, kernels, *size) for name, size in sizes.items())):
        scrape_after(node, 5)
    metrics, truth = scrape_after(node, 1), node.truth()
    true = {name: process_named(truth, name)["waves"] for name in sizes}
    shares = metrics.sum_by(WAVES, "name", kind="process")
    wrong = abs(shares["wide"] / sum(shares.values()) - true["wide"] / sum(true.values()))
    print(f"\n| Two programs on HIP, {board}, {read_index} | {wrong:.2%} | of {true} |")
    assert wrong <= 0.01 and metrics.sum(ACTIVE, method="packets") > 2


@pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
@pytest.mark.parametrize("read_index", ["at_completion", "at_launch"])
def test_a_stream_that_only_waits_is_not_active_and_takes_no_time_from_its_neighbour(serve, read_index):
    node = serve("mi210", {"read_index": read_index}, flags=["--counters.window", "100ms"])
    waiters = {"host": hip_program("waits", "host", "host"), "kernel": hip_program("waits", "kernel", "value"),
               "barrier": ["env", "GPU_STREAMOPS_CP_WAIT=1", *hip_program("waits", "barrier", "value")]}
    with running(node, *waiters.values()):
        before = node.wait_for(lambda m: all(m.sum(WAITING, name=name) > 0.5 for name in waiters))
        node.ctl("add", {"pod": "team/busy", "bursts": {"count": 3, "busy": "1s", "idle": "330ms"}})
        node.ctl("wait")
        after = scrape_after(node, 0.5)
    elapsed = seconds(after, FIRST) - seconds(before, FIRST)
    for name in waiters:
        assert after.sum(ACTIVE, name=name) - before.sum(ACTIVE, name=name) < 0.05, name
        assert after.sum(WAITING, name=name) - before.sum(WAITING, name=name) == pytest.approx(elapsed, rel=0.1), name
    assert after.sum(ACTIVE, pod="busy") == pytest.approx(3, rel=0.12)
    assert after.sum(ACTIVE, pod="busy", method="sole") > 0.8 * after.sum(ACTIVE, pod="busy")


@pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
def test_the_older_queues_of_a_program_on_two_gpus_are_each_found_on_their_own(serve):
    node = serve("mi210:2", {}, config={})
    with running(node, hip_program("busy", "older", compile_kernels(node.workspace, "mi210"), 500, 256)):
        # The daemon forgets what the probe told it.
        for ebpf, all_are, none_is in [(False, "opaque", "known"), (True, "known", "opaque")]:
            node.write_config({"collector": {"ebpf": ebpf}})
            node.signal(signal.SIGHUP)
            before = node.wait_for(lambda m: m.sum(QUEUES, state=all_are) > 0 == m.sum(QUEUES, state=none_is))
        after = scrape_after(node, 4)
    for gpu in (FIRST, SECOND):
        stated, counted = (after.sum(name, gpu=gpu) - before.sum(name, gpu=gpu)
                           for name in ("wavemeter_packet_waves_total", "amdgpu_sq_waves_total"))
        assert stated == pytest.approx(counted, rel=0.25), gpu
