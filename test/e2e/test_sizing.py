"""The tables of docs/sizing.md are what the exporter serves on the emulator."""

import collections
import re

import pytest
from harness import ROOT

PAGE = (ROOT / "docs/sizing.md").read_text()
# The columns of the first table.
DIMENSIONS = ["", "xcc se", "xcc se sa wgp", "xcc se sa wgp channel", "xcc se sa wgp cu channel"]


def table_below(heading):
    rows = [line for line in PAGE.split(f"## {heading}\n")[1].split("\n## ")[0].splitlines() if line.startswith("|")]
    cells = ([cell.strip(" `") for cell in row.strip("|").split("|")] for row in rows[2:])
    return {first: rest for first, *rest in cells}


def number(text):
    return int(text.replace(",", ""))


BOARDS = table_below("Series")
OTHERS = [number(figure) for figure in re.findall(r"up to (\d+) for", PAGE)]


def count(metrics):
    """Series by (gpu, is it a workload's, is it an event's)."""
    events = {sample.labels["event"] for sample in metrics.select("amdgpu_event_info")}
    return collections.Counter(
        (sample.labels.get("gpu"), "kind" in sample.labels, re.sub("^amdgpu_(workload_)?|_total$", "", name) in events)
        for name, samples in metrics.samples.items()
        for sample in samples
        if sample.labels.get("kind", "pod") == "pod"
    )


@pytest.mark.slow
@pytest.mark.parametrize("column", range(len(DIMENSIONS)))
def test_series_for_each_board_and_setting(serve, column):
    config = {series: {"dimensions": DIMENSIONS[column].split()} for series in ["counters", "workloads"]}
    node = serve(",".join(BOARDS), {"clock": "counting", "tenants": [{"pod": "a/b", "gpu": "all", "start": "500ms"}]}, config=config)
    boards = dict(zip((board["gpu"] for board in node.truth()["boards"]), BOARDS))
    devices = len(node.truth()["devices"])

    def everywhere(metrics):
        return len(metrics.sum_by("amdgpu_workload_sq_waves_total", ["gpu", "partition"], kind="pod")) == devices

    found = count(node.wait_for(everywhere))
    documented = {board: number(cells[column]) for board, cells in BOARDS.items()}
    assert {board: found[gpu, False, True] for gpu, board in boards.items()} == documented
    assert {board: found[gpu, True, True] for gpu, board in boards.items()} == documented
    for_node, for_gpu, for_partitioned, for_workload = OTHERS
    assert found[None, False, False] <= for_node
    for gpu, board in boards.items():
        partitions = 8 if board.endswith("cpx") else 1
        assert found[gpu, False, False] <= (for_partitioned if partitions > 1 else for_gpu), board
        assert found[gpu, True, False] <= for_workload * partitions, board
