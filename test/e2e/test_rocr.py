"""What differs between releases of ROCr and their packages. Tests marked `core` also run on 6.4.3."""

import collections
import re
import subprocess
import time
from pathlib import Path

import pytest
from counting import FIRST, SECOND, busy_pods, wait_for_counts, wait_for_reason
from emulated_node import VIOLATION
from harness import ROOT, program
from harness.workspace import ROCRS, rocr_for, run

LIBRARY = "libhsa-runtime64.so.1"
QUICK = {"counters": {"events": ["sq_waves"], "window": "100ms"}}


def dump_without_the_executable_flag(workspace, rocr):
    """Runs `wavemeter dump` on a library that passes every call on to that ROCr, less the flag."""
    real, folder = rocr_for("mi210", rocr) / "lib", workspace.path / "wrapped"
    folder.mkdir()
    # The real library has the wrapper's soname, so the wrapper is linked against an empty one and finds it in its place.
    inner = folder / "libinner.so"
    run(["cc", "-shared", "-x", "c", "/dev/null", "-o", inner], workspace.environment())
    run(["cc", "-shared", "-fPIC", ROOT / "test/support/drop_executable_flag.c", "-o", folder / LIBRARY, f"-L{folder}",
         "-Wl,--no-as-needed", "-linner"], workspace.environment())
    inner.unlink()
    inner.symlink_to(real / LIBRARY)
    command = [*workspace.emulator("mi210", {}, rocr), program("wavemeter"), "dump", f"--rocr.path={folder}"]
    return subprocess.run(command, env=workspace.environment(True, {"LD_LIBRARY_PATH": real}), capture_output=True,
                          text=True, timeout=120, check=False)


def test_without_the_executable_flag_rocr_6_4_faults(workspace):
    done = dump_without_the_executable_flag(workspace, "unstable")
    assert done.returncode == VIOLATION, done.stderr
    assert re.search(r"violation: .*the command buffer at \w+ is not executable", done.stderr)
    assert "amdgpu_sq_waves_total" not in done.stdout


def test_without_the_executable_flag_rocr_6_3_still_counts(workspace):
    done = dump_without_the_executable_flag(workspace, "pinned")
    assert done.returncode == 0, done.stderr
    assert "amdgpu_sq_waves_total" in done.stdout


def running_shares(pid, looks=60):
    """For each thread, the share of looks that found it awake. One that spins is awake however loaded the machine."""
    awake = collections.Counter()
    for _ in range(looks):
        for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
            thread, _, rest = stat.read_text().rpartition(") ")
            if not thread.endswith("(emu-cp"):  # the emulated GPU
                awake[thread] += rest[0] == "R"
        time.sleep(0.017)
    return {thread: count / looks for thread, count in awake.items()}


@pytest.mark.parametrize("event_ages", [True, False], ids=["kfd-1.17", "kfd-1.11"])
@pytest.mark.parametrize("rocr", ROCRS)
def test_no_thread_of_the_sampler_spins(serve, rocr, event_ages):
    # A node's profile may set the variable for the sake of its jobs' latency.
    node = serve("mi210:2", {"event_ages": event_ages}, rocr=rocr, env={"HSA_ENABLE_INTERRUPT": 0},
                 config={"counters": {"events": ["sq_waves"], "window": "250ms"}})
    for gpu in (FIRST, SECOND):
        wait_for_reason(node, "ok", gpu=gpu)
    shares = running_shares(node.sampler_pid)
    assert len(shares) > 2 and max(shares.values()) < 0.8, shares


def release_tree(workspace):
    """As ROCm's newer packages leave /opt/rocm, seen from a container: lib/ is a link to nowhere."""
    tree = workspace.path / "rocm"
    for release in ("core-7.9", "core-7.10", "core-6.12", "core-8.0"):
        (tree / release).mkdir(parents=True)
        if release != "core-8.0":
            (tree / release / "lib").symlink_to(rocr_for("mi210", "pinned") / "lib")
    (tree / "lib").symlink_to(workspace.path / "alternatives/rocm-lib")
    return tree


def test_the_newest_release_in_a_rocm_tree_is_loaded(workspace, serve):
    tree = release_tree(workspace)
    node = serve("rx9070xt", {"tenants": busy_pods(1)}, config=QUICK, flags=[f"--rocr.path={tree}"])
    wait_for_counts(node, FIRST)
    assert node.get("/status.json").json()["rocr_library"] == f"{tree}/core-7.10/lib/{LIBRARY}"


def test_the_emulator_takes_the_newest_release_too(workspace):
    tree = release_tree(workspace)
    done = run(["wavemeter-emu", "--rocr", tree, "--scenario", "/dev/null", "--", "printenv", "WAVEMETER_ROCR_PATH"],
               workspace.environment(emulated=True))
    assert done.stdout == f"{tree}/core-7.10\n"
