"""The scripts that a newcomer starts with."""

import re

import pytest
from harness import CACHE, ROOT, Metrics, fetch, wait_until
from harness.processes import Background
from harness.workspace import PINNED_ROCR, run


def serve_with_script(workspace, env):
    """Returns what scripts/run said, and a scrape in which a pod has waves."""
    env = workspace.environment(True, {"WAVEMETER_GPUS": "emulated", **env})  # never this machine's own GPUs
    process = Background([ROOT / "scripts/run"], workspace.write("log", ""), env)
    try:
        url = process.wait_for_log(r"listening on (http://\S+:\d+)\n", timeout=600)[1]

        def scrape_with_waves():
            reply = fetch(url + "/metrics")
            metrics = Metrics(reply.text) if reply.status == 200 else None
            return metrics if metrics and metrics.sum("amdgpu_workload_sq_waves_total", kind="pod") else None

        return process.log, wait_until(scrape_with_waves)
    finally:
        assert process.stop() == 0


@pytest.mark.skipif(not PINNED_ROCR.exists(), reason="needs the pinned ROCr")
def test_run_serves_an_emulated_node_and_says_so(workspace):
    log, metrics = serve_with_script(workspace, {})
    assert "THIS NODE IS EMULATED" in log
    assert len(metrics.sum_by("amdgpu_sq_waves_total", ("se", "sa", "wgp"), gpu="0000:03:00.0")) == 32

    # Without conda it falls back to Debian's ROCr. One test, since two builds must not share a directory at once.
    bare = workspace.path / "cache"
    bare.mkdir()
    (bare / "civetweb-1.16").symlink_to(CACHE / "civetweb-1.16")
    log, metrics = serve_with_script(workspace, {"WAVEMETER_CACHE": bare, "WAVEMETER_CONDA": "none"})
    assert "ROCr 6.3.3 is left out" in log
    assert set(metrics.sum_by("amdgpu_info", "target")) == {"gfx90a"}


def test_ci_runs_the_readmes_test_command():
    assert re.search(r"^scripts/test --all$", (ROOT / ".ci/run").read_text(), re.MULTILINE)
    assert "usage: scripts/test [--all]" in run([ROOT / "scripts/test", "--everything"], None, status=1).stderr
