"""Runs an installed wavemeter on an installed emulator."""

import os
import signal
import tempfile
from pathlib import Path

from harness import Metrics, children_of, fetch, wait_until
from harness.processes import Background, assert_no_findings

SERVE = ["serve", "--web.listen-address=127.0.0.1:0"]


def find_exporter(ancestor):
    found = children_of(ancestor, "wavemeter") or map(find_exporter, children_of(ancestor))
    return next(filter(None, found), None)


def stop_exporter(process):
    """Not through buildah, which would kill it."""
    os.kill(find_exporter(process.popen.pid) or process.popen.pid, signal.SIGTERM)
    assert process.popen.wait(60) == 0


def assert_serves_counters(command, targets):
    """The command must serve pods' waves on a GPU of each of the targets, and stop cleanly. Returns its log."""
    with tempfile.TemporaryDirectory() as folder:
        process = Background(command, Path(folder) / "log")

        def targets_with_waves():
            metrics = Metrics(fetch(f"{url}/metrics").text)
            waves = metrics.sum_by("amdgpu_workload_sq_waves_total", "gpu", kind="pod")
            return {info.labels["target"] for info in metrics.select("amdgpu_info") if waves.get(info.labels["gpu"])}

        try:
            url = process.wait_for_log(r"listening on (http://\S+)\n")[1]
            wait_until(lambda: fetch(f"{url}/readyz").status == 200, "/readyz")
            wait_until(lambda: targets_with_waves() == targets, f"waves on {targets}", interval=0.5)
            stop_exporter(process)
        finally:
            process.stop()
            print(process.log)
        assert_no_findings(process.log)
        return process.log
