"""Counts the instructions that each queue hook adds to a system call. Needs build/bench/system_calls.

    /usr/bin/python3 test/guest/measure_hooks.py
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from guest import Guest  # noqa: E402
from harness import BUILD  # noqa: E402

# The guest's clock then advances one nanosecond for each instruction.
COUNT_INSTRUCTIONS = ["-icount", "shift=0"]

print("kernel\thook\tcall\twithout\twith\tadded")
for series in ("6.1", "6.12"):
    with (tempfile.TemporaryDirectory() as folder,
          Guest(series, Path(folder), [BUILD / "bench/system_calls"], COUNT_INSTRUCTIONS) as guest):
        for hook in ("fexit", "tracepoint"):
            for line in guest.run(f"system_calls {hook}").splitlines():
                call, without, with_hook = line.split("\t")
                print(series, hook, call, without, with_hook, int(with_hook) - int(without), sep="\t", flush=True)
