"""What the tests of job records and restarts share."""

import json
import os
import subprocess

from harness import ROOT, program

ACTIVE = "amdgpu_workload_active_seconds_total"
ALLOCATED = "amdgpu_workload_allocated_seconds_total"
JOULES = "amdgpu_workload_energy_joules_total"
WAVES = "amdgpu_workload_sq_waves_total"
FEW_EVENTS = {"counters": {"events": ["sq_waves"]}}


def joining(workspace):
    """Options for an Exporter on a node that `boot` has started, and that outlives it."""
    words = [program("wavemeter-emu"), "join", "--state-dir", workspace.node, "--"]
    return {"workspace": workspace, "wrapper": words, "env": {"WAVEMETER_PATH_CONTAINER_LOGS": None}}


def records(exporter, *flags):
    return [json.loads(line) for line in exporter.run("jobs", "--json", *flags).stdout.splitlines()]


def slurm_hook(workspace, context, job, **variables):
    """Runs the hook as slurmd would."""
    env = {f"SLURM_JOB_{name.upper()}": str(value) for name, value in {"id": job, **variables}.items()}
    env |= {"SLURM_SCRIPT_CONTEXT": f"{context}_slurmd", "WAVEMETER_PATH_SLURM_JOBS": str(workspace.path / "slurm")}
    subprocess.run([ROOT / "packaging/slurm-hook"], env={"PATH": os.defpath, **env}, check=True)
