"""Job records, through `wavemeter jobs` and GET /jobs."""

import csv
import io
import json
import os
from datetime import datetime

import pytest
from billing import ALLOCATED, FEW_EVENTS, records, slurm_hook
from harness import wait_until

RATE = 2.0e6
HOSTILE = '=cmd|"a,b"\n'


def burst(milliseconds, **tenant):
    bursts = {"count": 1, "busy": f"{milliseconds}ms"}
    return {"start": "1s", "bursts": bursts, "rates": {"sq_waves": RATE}, "watts": 100, "exit": True, **tenant}


@pytest.mark.sanitize
@pytest.mark.skipif(os.geteuid() != 0, reason="only the probes see a pod this short")
def test_a_workload_is_recorded_however_short_and_although_nobody_scrapes_and_the_caps_leave_it_no_series(serve):
    tenants = [burst(50, pod="a/blink", gpu=0), burst(2000, pod="a/trainer", gpu=1, vram="1GiB"),
               burst(1000, process=HOSTILE, gpu=2)]
    config = {**FEW_EVENTS, "workloads": {"max_workloads": 1}, "energy": {"idle_watts": 42}}
    node = serve("mi210:3", {"clock": "counting", "tenants": tenants}, config=config, env={"WAVEMETER_NODE_NAME": "n1"})
    node.ctl("wait")
    found = wait_until(lambda: len(listed := records(node)) == 3 and listed, "three records", interval=0.5)
    by_name = {record.get("pod", record.get("name")): record for record in found}
    for name, truth in zip(["blink", "trainer", HOSTILE], node.truth()["tenants"], strict=True):
        record = by_name[name]
        assert record["events"] == {"sq_waves": pytest.approx(truth["busy_seconds"] * RATE, rel=1e-3)}
        assert record["active_joules"] == pytest.approx(truth["active_joules"], abs=10)
        assert record["active_seconds"] == pytest.approx(truth["busy_seconds"], abs=1.1)
        start, end = (datetime.fromisoformat(record[key]) for key in ("start", "end"))
        assert (end - start).total_seconds() >= record["active_seconds"]
    assert by_name["trainer"]["peak_vram_bytes"] >= 1 << 30
    assert by_name["trainer"].items() >= {"node": "n1", "kind": "pod", "namespace": "a", "gpu": "0000:07:00.0"}.items()

    reply = node.get("/jobs?since=1h")
    assert (reply.headers["Content-Type"], list(map(json.loads, reply.text.splitlines()))) == ("application/x-ndjson", found)
    assert node.get(f"/jobs?since={found[-1]['end']}").text == ""
    assert "since: " in node.get("/jobs?since=soon").text and node.get("/jobs?since=soon").status == 400
    rows = list(csv.DictReader(io.StringIO(node.run("jobs", "--csv").stdout)))
    assert {row["name"] for row in rows} == {"", "'" + HOSTILE}
    assert r'=cmd|"a,b"\x0a' in node.run("jobs").stdout.lower()
    [team] = [row for row in records(node, "--by", "namespace") if row["namespace"] == "a"]
    assert team["active_joules"] == pytest.approx(by_name["blink"]["active_joules"] + by_name["trainer"]["active_joules"])

    node.stop()
    without_daemon = node.workspace.run("jobs", "--json", "--node.name", "n1", "--path.state", node.workspace.node / "state")
    assert [json.loads(line) for line in without_daemon.stdout.splitlines()][:3] == found


def test_a_slurm_job_has_its_owner_its_allocation_and_a_summary_at_its_end(workspace, serve):
    node = serve("mi210:3", {}, config=FEW_EVENTS, workspace=workspace)
    slurm_hook(workspace, "prolog", 42, user="alice", account='ph"ysics\nuser=bob', partition="gpu", gpus="1,2")
    node.ctl("add", burst(1000, slurm="42", gpu=1))
    node.ctl("wait")
    metrics = node.wait_for(lambda m: m.sum(ALLOCATED) > 2)
    [info] = metrics.select("amdgpu_workload_info")
    owner = {"job_user": "alice", "job_account": 'ph"ysics\nuser=bob', "job_partition": "gpu"}
    assert info.labels == {"kind": "slurm", "job_id": "42", **owner}
    assert metrics.sum_by(ALLOCATED, "gpu", job_id=42).keys() == {"0000:07:00.0", "0000:0b:00.0"}

    slurm_hook(workspace, "epilog", 42)
    summary = node.run("jobs", "--job", "42").stdout
    assert "user alice" in summary and "It never used 1 of its 2 GPUs." in summary
    assert sum(record["events"].get("sq_waves", 0) for record in records(node, "--job", "42")) == pytest.approx(RATE, rel=1e-3)
    assert "used no GPU" in node.run("jobs", "--job", "43").stdout


def test_jobs_names_what_is_wrong(workspace):
    assert "has wavemeter serve run" in workspace.run("jobs", status=1).stderr
    assert "none of namespace, user and account" in workspace.run("jobs", "--by", "team", status=1).stderr
    assert "2026-02-30" in workspace.run("jobs", "--until", "2026-02-30", status=1).stderr
    assert not (workspace.path / "state").exists()
