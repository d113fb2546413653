"""Counts the instructions that the probes add to a system call and to a DRM job. Needs build/bench/system_calls.

    /usr/bin/python3 test/guest/measure_hooks.py [SERIES...]
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from guest import Exporter, Guest  # noqa: E402
from harness import BUILD  # noqa: E402

# The guest's clock then advances one nanosecond for each instruction.
COUNT_INSTRUCTIONS = ["-icount", "shift=0"]
JOBS = 1000


def print_system_calls(guest):
    for hook in ("fexit", "tracepoint"):
        for line in guest.run(f"system_calls {hook}").splitlines():
            call, without, with_hook = line.split("\t")
            print(guest.series, hook, call, without, with_hook, int(with_hook) - int(without), sep="\t", flush=True)


def print_jobs(guest):
    """By the kernel's own account of the time in each program."""
    guest.use_driver("without_btf")
    with Exporter(guest) as exporter:
        exporter.wait_for(lambda m: any(s.labels["hook"].startswith("drm_sched_job")
                                        for s in m.select("wavemeter_activity_hook_info")))
        guest.run("echo 1 >/proc/sys/kernel/bpf_stats_enabled")
        guest.tenant(f"open /dev/dri/renderD128 jobs {JOBS} 1 wait-for-jobs").wait()
        programs = json.loads(guest.run("bpftool --json prog show"))
    for program in programs:
        if program.get("name", "").startswith("wm_job_"):
            assert program["run_cnt"] + program.get("recursion_misses", 0) == JOBS, program
            print(guest.series, program["name"], "job", "", "", program["run_time_ns"] // program["run_cnt"], sep="\t",
                  flush=True)


print("kernel\thook\tcall\twithout\twith\tadded")
for series in sys.argv[1:] or ("5.10", "6.1", "6.12", "7"):
    with (tempfile.TemporaryDirectory() as folder,
          Guest(series, Path(folder), [BUILD / "bench/system_calls"], COUNT_INSTRUCTIONS) as guest):
        print_system_calls(guest)
        print_jobs(guest)
