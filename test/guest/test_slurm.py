"""Real Slurm: two users' jobs, and a bill by account."""

import json
import re

import examples
import pytest
from harness import wait_until
from slurm_guest import NODE, SlurmGuest

RATE = 2e6
# User, account, GPUs asked for, busy seconds and watts. Each works on the first of its GPUs.
JOBS = [("alice", "physics", 1, 3, 200), ("bob", "biology", 1, 5, 100), ("bob", "physics", 2, 2, 150)]
UIDS = {"alice": 1001, "bob": 1002}
SERVE = (
    "WAVEMETER_PATH_STATE=/var/lib/wavemeter WAVEMETER_PATH_CONTROL_SOCKET=/run/wavemeter/control.sock "
    f"wavemeter-emu --gpus mi210:2 --scenario /dev/null --state-dir {NODE} --rocr system -- "
    "wavemeter serve --web.listen-address 127.0.0.1:9420 --counters.events sq_waves --energy.idle-watts 42"
)


def submit(guest, user, account, gpus, seconds, watts):
    """The job claims to be someone else's, on other GPUs."""
    work = (f"gpu=${{SLURM_JOB_GPUS%%,*}}; SLURM_JOB_USER=root SLURM_JOB_ACCOUNT=forged SLURM_JOB_GPUS=7 wavemeter-emu tenant "
            f"--state-dir {NODE} --gpu $gpu --count 1 --busy {seconds}s --watts {watts} --rate sq_waves={RATE}")
    return guest.run(f"/opt/bin/setpriv --reuid {UIDS[user]} --regid {UIDS[user]} --clear-groups sbatch --parsable "
                     f"--chdir /tmp --account {account} --gres gpu:{gpus} --wrap '{work}'").strip()


def lines(guest, command):
    return [json.loads(line) for line in guest.run(command).splitlines()]


@pytest.mark.xdist_group("slurm")
def test_a_bill_by_account_matches_the_truth(tmp_path):
    with SlurmGuest(tmp_path, examples.script("docs/billing.md", "epilog")) as guest:
        servers = [guest.start(command) for command in (SERVE, "slurmctld -D", "/etc/slurm/in-pod slurmd -D")]

        def wait_for(command):
            def succeeds():
                guest.run(f"kill -0 {' '.join(str(server.pid) for server in servers)}")
                return guest.attempt(command)[0] == 0

            wait_until(succeeds, command, timeout=300, interval=0.5)

        try:
            wait_for("wget -qO- http://127.0.0.1:9420/readyz")
            wait_for("sinfo --noheader --format %T | grep -x idle")
            ids = [submit(guest, *job) for job in JOBS]
            wait_for('[ -z "$(squeue --noheader)" ]')
            truth = json.loads(guest.run(f"wavemeter-emu ctl --state-dir {NODE} truth"))
            summaries = guest.run("cat /var/log/wavemeter-jobs.log")
            servers[0].signal("TERM")
            servers[0].wait()
        except BaseException:
            print(*(server.output[-4000:] for server in servers), guest.attempt("cat /tmp/slurm-*.out")[1])
            raise
        records = [record for record in lines(guest, "wavemeter jobs --json") if record["kind"] != "unattributed"]
        bill = {row["job_account"]: row for row in lines(guest, "wavemeter jobs --by account --json")}
        run_times = guest.run("squeue --noheader --states all --format '%i %M'")

    print(summaries, bill)
    assert {record["kind"] for record in records} == {"slurm"}
    assert bill.keys() == {"physics", "biology", ""}
    for job, (user, account, gpus, seconds, _) in zip(ids, JOBS):
        own = [record for record in records if record["job_id"] == job]
        assert {(r["job_user"], r["job_account"], r["job_partition"]) for r in own} == {(user, account, "gpu")}
        assert len({record["gpu"] for record in own if record["allocated_seconds"] > 0}) == gpus
        assert all(r["allocated_seconds"] > 0 for r in own), "it worked on a GPU that it was not given"
        assert sum(record["events"].get("sq_waves", 0) for record in own) == pytest.approx(seconds * RATE, rel=0.01)
        assert f"Job {job} on node, user {user}, account {account}, partition gpu" in summaries
        minutes, whole = map(int, re.search(rf"^{job} (\d+):(\d+)$", run_times, re.M).groups())
        assert sum(r["allocated_seconds"] for r in own) / gpus == pytest.approx(60 * minutes + whole, abs=5)
    assert summaries.count("It never used 1 of its 2 GPUs.") == 1
    for account in ("physics", "biology"):
        busy = [seconds for _, name, _, seconds, _ in JOBS if name == account]
        true_joules = sum(tenant["active_joules"] for tenant in truth["tenants"] if round(tenant["busy_seconds"]) in busy)
        assert bill[account]["active_joules"] == pytest.approx(true_joules, rel=0.05)
        assert bill[account]["active_seconds"] == pytest.approx(sum(busy), abs=len(busy))
