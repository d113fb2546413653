"""A whole scrape of each kind of board, so that a diff shows every family and label that a change touches.

WAVEMETER_REGENERATE=1 pytest test/e2e/test_golden.py rewrites the files in golden/.
"""

import os
import re
from pathlib import Path

import pytest
from harness.metrics import parse_sample

GOLDEN = Path(__file__).with_name("golden")
BOARDS = ["rx9070xt", "vega64", "mi210", "mi300x", "mi300x-cpx"]
WAVES = 1_000_000
TENANT = {"pod": "team/trainer", "bursts": {"count": 1, "busy": "500ms"}, "rates": {"sq_waves": 2 * WAVES}}
# Without the probes, a scrape is the same for every user and kernel.
FLAGS = ["--no-collector.ebpf", "--collector.processes", "--collector.kepler", "--node.name", "node"]

UNITS = ("partition", "xcc", "se", "sa", "wgp", "cu", "channel")
LABELS_THAT_VARY = {"pid", "pod_uid", "pod_id", "container_id", "version", "compiler", "library", "card", "render_node",
                    "driver_version"}
# What these show depends on the moment of the scrape, or on the machine's load.
FAMILIES_THAT_VARY = re.compile(r"amdgpu_power_model_|amdgpu_idle_power|wavemeter_http_requests|wavemeter_counters_restarts")
VALUES_THAT_REPEAT = re.compile(r"_(info|limit|up|sq_waves_total|simds|xccs|compute_units)$|^wavemeter_workload")


def outline(text):
    """Series that differ only in their unit become one line, with each label's range, their number and their sum."""
    lines, groups = [], {}
    for line in text.splitlines():
        if FAMILIES_THAT_VARY.search(line) or line.startswith("# HELP"):  # docs/metrics.md has those
            continue
        if line.startswith("#"):
            lines.append(line)
            groups[line] = family = {}
            continue
        name, labels, value = parse_sample(line)
        if labels.get("collector") == "drm_jobs":  # root may read more
            continue
        shape = tuple((key, "*" if key in LABELS_THAT_VARY or key in UNITS else text) for key, text in labels.items())
        family.setdefault((name, shape), []).append((labels, value))
    return "".join(f"{text}\n" for line in lines for text in [line, *sorted(map(summary, groups[line].items()))])


def summary(group):
    (name, shape), samples = group

    def shown(key, text):
        numbers = [int(labels[key]) for labels, _ in samples] if key in UNITS else None
        return f'{key}="{min(numbers)}..{max(numbers)}"' if numbers else f'{key}="{text}"'

    total = f" = {sum(value for _, value in samples):.3g}" if VALUES_THAT_REPEAT.search(name) else ""
    return f"{name}{{{','.join(shown(*label) for label in shape)}}} x{len(samples)}{total}"


@pytest.mark.parametrize("board", BOARDS)
def test_a_scrape_is_as_it_was(serve, board):
    node = serve(board, {"clock": "manual", "tenants": [{**TENANT, "start": "2s", "queue": "0s"}]}, flags=FLAGS)
    node.wait_for(lambda m: m.select("amdgpu_workload_energy_joules_total", kind="unattributed"))
    node.ctl("go")
    node.wait_for(lambda m: m.sum("amdgpu_workload_sq_waves_total", pod="trainer") > 0.999 * WAVES
                  and m.sum("amdgpu_workload_energy_joules_total", pod="trainer") > 0)
    found = outline(node.get("/metrics").text + node.get("/metrics/kepler").text)
    path = GOLDEN / f"{board}.txt"
    if os.environ.get("WAVEMETER_REGENERATE"):
        path.write_text(found)
    assert found.splitlines() == path.read_text().splitlines()
