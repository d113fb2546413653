"""What outlives a daemon that stops, and one that is killed.

scripts/kills runs the last test for long.
"""

import contextlib
import itertools
import os
import random
import signal
import sqlite3
import subprocess
import time
from datetime import datetime

import pytest
from billing import ACTIVE, FEW_EVENTS, JOULES, WAVES, joining, records, slurm_hook
from harness import Exporter

KILLS = int(os.environ.get("WAVEMETER_KILLS", "8"))
WATTS = 150
TRAINER = {"pod": "team/trainer", "watts": WATTS}


def series(metrics):
    billed = [name for name in metrics.names if name.startswith("amdgpu_workload_") and name.endswith("_total")]
    names = [*billed, "amdgpu_sq_waves_total", "amdgpu_event_seconds_total", "amdgpu_energy_joules_total"]
    return {(name, frozenset(sample.labels.items())): sample.value for name in names for sample in metrics.select(name)}


def kill(exporter):
    exporter.signal(signal.SIGKILL)
    exporter.stop(status=-signal.SIGKILL)


@pytest.mark.sanitize
def test_totals_finished_workloads_names_idle_power_and_a_pause_go_on(boot, serve, workspace):
    node = boot("mi210")
    first = serve(config=FEW_EVENTS, **joining(workspace))
    idle_watts = first.wait_for(lambda m: m.get("amdgpu_idle_power_watts")).value("amdgpu_idle_power_watts")
    node.ctl("add", '{pod: team/brief, bursts: {count: 1, busy: 300ms}, exit: true}')
    node.ctl("wait")
    node.ctl("add", str(TRAINER))
    first.wait_for(lambda m: m.sum(JOULES, pod="trainer", share="active") > 2 * WATTS)
    first.run("pause", "--gpu", "0")
    before = first.scrape()
    first.stop()
    for link in (workspace.node / "container-logs").iterdir():
        link.unlink()

    second = serve(config=FEW_EVENTS, **joining(workspace))
    after = second.wait_for(lambda m: m.get("amdgpu_idle_power_watts"))
    assert after.reason("counters") == "paused"
    assert after.value("amdgpu_idle_power_watts") == pytest.approx(idle_watts, abs=1)
    assert after.sum(WAVES, pod="brief") == before.sum(WAVES, pod="brief") > 0
    carried = series(after)
    assert {key: value for key, value in series(before).items() if carried.get(key, -1) < value} == {}

    second.run("resume")
    last = second.wait_for(lambda m: m.sum(JOULES, pod="trainer") > after.sum(JOULES, pod="trainer") + 6 * WATTS)
    assert last.sum(WAVES) == last.sum("amdgpu_sq_waves_total")
    gained = {share: last.sum(JOULES, pod="trainer", share=share) - after.sum(JOULES, pod="trainer", share=share)
              for share in ("active", "idle")}
    assert gained["idle"] / gained["active"] == pytest.approx(idle_watts / WATTS, rel=0.1)
    second.stop()

    # Only the time in which no daemon ran is missing, and that is declared.
    [truth] = [tenant for tenant in node.truth()["tenants"] if tenant["pod"] == "trainer"]
    own = [record for record in records(second) if record.get("pod") == "trainer"]
    assert len(own) == 2
    assert last.sum(ACTIVE, pod="trainer") <= round(sum(r["active_seconds"] for r in own), 9) <= truth["busy_seconds"] + 1
    assert last.sum(JOULES, pod="trainer", share="active") <= round(sum(r["active_joules"] for r in own), 6) <= truth["active_joules"]
    assert last.value("amdgpu_energy_unmeasured_seconds_total") > 0


def test_after_a_kill_series_start_from_zero_and_records_lose_at_most_ten_seconds(boot, serve, workspace):
    node = boot("mi210", tenants=[TRAINER])
    serve(config=FEW_EVENTS, **joining(workspace)).stop()  # its totals must not come back a second time
    first = serve(config=FEW_EVENTS, **joining(workspace))
    seen = first.wait_for(lambda m: m.sum(ACTIVE, pod="trainer") > 14)
    kill(first)
    shown = records(first)
    own = [record for record in shown if record.get("pod") == "trainer"]
    assert sum(record["active_seconds"] for record in own) >= seen.sum(ACTIVE, pod="trainer") - 10
    assert sum(r["active_joules"] + r["idle_joules"] for r in own) >= seen.sum(JOULES, pod="trainer") - 10 * (WATTS + 42)

    began = time.monotonic()
    second = serve(config=FEW_EVENTS, **joining(workspace))
    again = second.wait_for(lambda m: m.sum(ACTIVE, pod="trainer") > 0)
    assert again.sum(ACTIVE, pod="trainer") <= time.monotonic() - began
    assert "totals go on" not in second.log
    assert sorted(map(str, records(second))) == sorted(map(str, shown))
    assert node.truth()["violations"] == []


def test_a_damaged_store_stops_no_metric_and_is_replaced_only_once_it_is_moved_away(workspace, serve):
    store = workspace.write("node/state/wavemeter.db", b"no database" * 1000)
    exporter = serve("mi210", {"tenants": [TRAINER]}, config=FEW_EVENTS, workspace=workspace)
    metrics = exporter.wait_for(lambda m: m.sum(WAVES, pod="trainer") > 0)
    assert (metrics.reason("store"), metrics.value("wavemeter_collector_up", collector="store")) == ("damaged", 0)
    assert "not a database" in exporter.run("jobs", status=1).stderr
    assert exporter.get("/jobs").status == 503
    exporter.wait_for_log("store: damaged.*wavemeter.db")
    assert store.read_bytes() == b"no database" * 1000

    store.rename(workspace.path / "moved")
    exporter.run("jobs", "--job", "1")
    exporter.wait_for(lambda m: m.reason("store") == "ok")


@pytest.mark.slow
def test_kills_at_random_moments_lose_no_record_that_was_shown_and_double_none(boot, workspace):
    """Jobs come and go, and `jobs --job` has the daemon save all the time, so that many kills fall into a write."""
    boot("mi210:2", tenants=[TRAINER])
    chance, numbers = random.Random(1), itertools.count(1)
    shown = {}

    def check(exporter):
        listed = records(exporter)
        now = {(r.get("job_id"), r.get("pod"), r["gpu"], r["start"]): r for r in listed}
        assert len(now) == len(listed), "a record is doubled"
        assert {key: now.get(key) for key in shown} == shown, "a record is lost or has changed"
        shown.update(now)

    for _ in range(KILLS):
        with Exporter(flags=["--no-collector.counters"], quiet=True, **joining(workspace)) as exporter:
            assert exporter.scrape().reason("store") == "ok"
            saving = subprocess.Popen(["sh", "-c", 'while "$@"; do :; done', "sh", *exporter.command("jobs", "--job", "1")],
                                      env=exporter.env, stdout=subprocess.DEVNULL, process_group=0)
            try:
                for job in itertools.islice(numbers, chance.randrange(6)):
                    slurm_hook(workspace, "prolog", job, account="a", gpus=1)
                    time.sleep(chance.uniform(0.1, 0.4))
                    slurm_hook(workspace, "epilog", job)
                check(exporter)
                time.sleep(chance.uniform(0, 0.3))
                kill(exporter)
                assert saving.poll() is None, "jobs failed"
            finally:
                os.killpg(saving.pid, signal.SIGKILL)
                saving.wait()
            check(exporter)

    stretches = {}
    for (job, pod, gpu, _), record in shown.items():
        stretches.setdefault((job, pod, gpu), []).append([datetime.fromisoformat(record[end]) for end in ("start", "end")])
    for (job, pod, _), spans in stretches.items():
        spans.sort()
        assert all((early[1] - late[0]).total_seconds() < 0.01 for early, late in itertools.pairwise(spans)), (job, pod)
    billed = {job for job, _, _ in stretches if job}
    started = next(numbers) - 1
    print(f"\n{KILLS} kills, {len(shown)} records, {len(billed)} of {started} jobs")
    assert len(billed) > started / 2
    with contextlib.closing(sqlite3.connect(workspace.path / "state/wavemeter.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
