"""wavemeter stat, against what the emulator knows to be true."""

import csv
import json
import os
import re
import signal
import subprocess

import pytest

from harness import children_of, wait_until
from harness.processes import Background
from harness.workspace import run

GPU = "0000:03:00.0"
# 2 x 0.2 s x 1e6 a second
TENANT = "wavemeter-emu tenant --count 2 --busy 200ms --idle 50ms --rate sq_waves=1e6"
TENANT_WAVES = 400_000
needs_probes = pytest.mark.skipif(os.geteuid() != 0, reason="telling active tenants apart needs eBPF")


def rows_of(text):
    return [json.loads(line) for line in text.splitlines()]


def values_of(text):
    return {row["event"]: row["counter-value"] for row in rows_of(text)}


def waves_in(table):
    return int(re.search(r"([\d,]+)  sq_waves", table)[1].replace(",", ""))


def true_cells(truth, event):
    return next(each["cells"] for each in truth["devices"][0]["events"] if each["name"] == event)


def true_sum(cells, place):
    return sum(cell["value"] for cell in cells if all(cell[name] == index for name, index in place.items()))


def final_truth(workspace):
    return json.loads((workspace.node / "truth.json").read_bytes())


def is_counting(daemon):
    return daemon.get("/status.json").json()["gpus"][0]["counting"]


@pytest.mark.parametrize(("board", "engines"), [("rx9070", 4), pytest.param("mi300x", 32, marks=pytest.mark.sanitize)])
def test_engines_add_up_to_the_total_and_equal_the_truth(workspace, board, engines):
    done = workspace.run("stat", "-j", "-e", "sq_waves", "--per", "se", "--", *TENANT.split(), gpus=board, scenario={})
    rows = rows_of(done.stderr)
    cells = true_cells(final_truth(workspace), "sq_waves")
    assert len(rows) == engines and len({row["counter-value"] for row in rows}) > 1
    for row in rows:
        assert row["counter-value"] == true_sum(cells, {name: row[name] for name in ("xcc", "se") if name in row})
    assert sum(row["counter-value"] for row in rows) == TENANT_WAVES
    assert done.stdout == ""


def test_every_form_of_event_selects_its_cells(workspace):
    places = {
        "sq_waves": {},
        **{f"sq_waves,se={se}": {"se": se} for se in range(4)},
        "sq_waves,se=1,sa=0": {"se": 1, "sa": 0},
        "amdgpu_pmu/sq_waves,se=2,sa=1,wgp=3/": {"se": 2, "sa": 1, "wgp": 3},
        "gl2c_hit,channel=5": {"channel": 5},
        "ta_busy,se=0,cu=1": {"se": 0, "cu": 1},
    }
    events = [word for event in places for word in ("-e", event)]
    output = workspace.path / "counts.csv"
    done = workspace.run("stat", "-a", "-x,", "-o", output, *events, "--", *TENANT.split(), gpus="rx9070xt", scenario={})
    counted = {event: int(value) for _, value, _, event, _, _ in csv.reader(output.read_text().splitlines())}
    truth = final_truth(workspace)
    assert counted == {
        event: true_sum(true_cells(truth, re.search(r"(\w+)(,|$)", event)[1]), place) for event, place in places.items()
    }
    assert min(counted.values()) > 0
    assert sum(counted[f"sq_waves,se={se}"] for se in range(4)) == counted["sq_waves"] == TENANT_WAVES
    assert done.stderr == ""


@needs_probes
@pytest.mark.parametrize("with_daemon", [False, True])
def test_a_command_gets_its_childrens_work_and_not_a_neighbours(workspace, serve, with_daemon):
    # The emulator starts the neighbour, so it is no child of the command. It keeps its queue.
    neighbour = "{pod: other/job, bursts: {count: 1, busy: 300ms}, rates: {sq_waves: 9.0e6}}"
    script = f"wavemeter-emu ctl add '{neighbour}'; wavemeter-emu ctl wait; sleep 0.5; {TENANT}; ({TENANT}); exit 7"
    words = ["stat", "-j", "-e", "sq_waves", "--", "sh", "-ec", script]
    if with_daemon:
        daemon = serve("rx9070xt", {}, flags=["--counters.events", "sq_waves,gl2c_hit"])  # these need no clearing
        done, truth = daemon.run(*words, status=7), daemon.truth()
        assert truth["devices"][0]["stops"] == 0, "it should have read the daemon's counters"
    else:
        done = workspace.run(*words, gpus="rx9070xt", scenario={}, status=7)
        truth = final_truth(workspace)
    assert true_sum(true_cells(truth, "sq_waves"), {}) == 2 * TENANT_WAVES + 2_700_000
    assert values_of(done.stderr) == {"sq_waves": 2 * TENANT_WAVES}


@needs_probes
def test_a_neighbour_that_never_rests_is_left_out_and_the_doubt_is_told(serve):
    # The whole GPU counts 3.2e6 meanwhile, and an equal split would give 1.6e6.
    neighbour = {"pod": "other/job", "start": "1s", "rates": {"sq_waves": 6.0e5}}
    daemon = serve("rx9070xt", {"clock": "counting", "tenants": [neighbour]})
    daemon.wait_for(lambda metrics: metrics.sum("amdgpu_sq_waves_total") > 6e5)
    report = daemon.run("stat", "-e", "sq_waves", "--", *TENANT.replace("200ms", "1s").split()).stderr
    assert waves_in(report) == pytest.approx(2e6, rel=0.05)
    assert re.search(r"sq_waves .* \d+\.\d% uncertain\n", report)


@needs_probes
def test_a_neighbour_older_than_its_probes_takes_nothing_unless_it_cannot_be_watched(workspace):
    def report(*flags):
        scenario = {"tenants": [{"pod": "other/job", "queue": "before", "bursts": {"count": 0}}]}
        return workspace.run("stat", "-e", "sq_waves", *flags, "--", *TENANT.split(), gpus="mi210",
                             scenario=scenario).stderr

    watched = report()
    assert waves_in(watched) == TENANT_WAVES and "estimates" not in watched
    unwatched = report("--no-collector.ebpf")
    assert "Shares are estimates" in unwatched and "Some queues cannot be watched" in unwatched


@pytest.mark.sanitize
def test_it_borrows_for_other_events_and_gives_back_however_it_ends(serve):
    daemon = serve("rx9070xt,rx9060xt", {}, flags=["--counters.events", "minimal"])
    done = daemon.run("stat", "--gpu", "0", "-j", "-e", "gl2c_hit", "--", *TENANT.split(), "--rate", "gl2c_hit=5e6")
    assert values_of(done.stderr) == {"gl2c_hit": 2_000_000}
    wait_until(lambda: is_counting(daemon), "the daemon to count again")

    stat = Background(
        daemon.command("stat", "--gpu", "0", "-e", "gl2c_hit", "-I", "100"), daemon.workspace.write("stat", ""), daemon.env
    )
    try:
        stat.wait_for_log("gl2c_hit")
        assert not is_counting(daemon)
        assert "another wavemeter command" in daemon.run("stat", "-a", "-e", "ta_busy", "--", "true", status=1).stderr
        late = daemon.run("stat", "-e", "ta_busy", "--gpu", "0", "--", *TENANT.split(), status=1).stderr
        assert "another wavemeter command" in late
        stat.popen.kill()
    finally:
        stat.stop()
    wait_until(lambda: is_counting(daemon), "the daemon to count again")
    assert daemon.truth()["devices"][1]["stops"] == 0, "the other GPU was never lent"


def test_intervals_of_a_process_add_up_to_its_work(serve):
    daemon = serve("mi210,mi50", {"tenants": [{"process": "elsewhere", "gpu": 1}]})
    with subprocess.Popen(daemon.emu("join", "--", "sh", "-c", f"read go; {TENANT}"), env=daemon.env,
                          stdin=subprocess.PIPE) as watched:
        stat = Background(daemon.command("stat", "-p", watched.pid, "-e", "sq_waves", "-I", "200", "-j"),
                          daemon.workspace.write("stat", ""), daemon.env)
        try:
            stat.wait_for_log("interval")
            watched.communicate(b"\n", timeout=60)
            assert stat.popen.wait(60) == 0
        finally:
            stat.stop()
    rows = [row for row in rows_of(stat.log) if row["event-runtime"] > 0]
    assert sum(row["counter-value"] for row in rows if row["gpu"] == GPU) == TENANT_WAVES
    assert {row["counter-value"] for row in rows if row["gpu"] != GPU} == {0}
    ends = [row["interval"] for row in rows if row["gpu"] == GPU]
    assert len(ends) > 2 and ends == sorted(set(ends)) and ends[0] >= 0.2


def test_the_command_runs_as_typed_and_decides_the_status(serve):
    daemon = serve("rx9060xt", {})
    words = ["[a,b]", "", "-x", "--", "top", "{}"]
    done = daemon.run("stat", "-e", "sq_waves", "--", "printf", "<%s>", *words)
    assert done.stdout == "".join(f"<{word}>" for word in words)
    assert "None of these processes was seen on a GPU" in done.stderr
    assert daemon.run("stat", "--", "cat", input="typed").stdout == "typed"
    daemon.run("stat", "--", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    daemon.run("stat", "--timeout", "50", "--", "sleep", "600", status=128 + signal.SIGTERM)
    assert "no-such-program" in daemon.run("stat", "--", "no-such-program", status=127).stderr
    piped = ["bash", "-o", "pipefail", "-c", "wavemeter stat -e sq_waves -I 50 -o - | head -1"]
    assert run([*daemon.emu("join", "--"), *piped], daemon.env).stderr == ""
    assert "\x1b" not in daemon.run("stat", "--", "true", "\x1b[2J").stderr

    stat = Background(daemon.command("stat", "--", "sleep", "600"), daemon.workspace.write("stat", ""), daemon.env)
    try:
        wait_until(lambda: children_of(stat.popen.pid, "sleep"))
    finally:
        assert stat.stop() == 128 + signal.SIGTERM
    assert "seconds time elapsed" in stat.log


def test_mistakes_say_what_exists_and_run_nothing(serve):
    daemon = serve("rx9070", {})
    for words, message in {
        "-e sq_waves,se=4": "sq_waves has se 0-3",
        "-e sq_waves,se=1,sa=0,wgp=1": "se=1,sa=0 has wgp 0, 2 and 3",
        "-e gl2c_hit,se=0": "block GL2C has channel (0-31)",
        "-e sq_waves --per channel": "block SQ has se (0-3), sa (0-1) and wgp (0-3)",
        "-e sq_wavez": "sq_waves",
        "--gpu 7": GPU,
        "-p 2147483647": "there is no process",
        f"-o {daemon.workspace.path}/absent/file": "No such file",
    }.items():
        done = daemon.run("stat", *words.split(), "--", "echo", "ran", status=1)
        assert message in done.stderr and done.stdout == ""


def test_what_cannot_be_counted_is_not_zero(workspace):
    done = workspace.run("stat", "-e", "sq_waves,gl2c_hit", "--", *TENANT.split(), gpus="mi210",
                         scenario={"profiler_ioctl": "none"})
    assert re.search(r"<not counted>  sq_waves\n.* [1-9][\d,]+  gl2c_hit", done.stderr)
    assert "no profiler ioctl" in done.stderr
    assert "no AMD GPU" in workspace.run("stat", "--", "true", status=1).stderr


def test_perfs_habits_work(serve):
    daemon = serve("rx9070xt", {"tenants": [{"pod": "team/job", "rates": {"sq_waves": 1e6}}]})
    told = daemon.run("stat", *"-I 800 -vv -C 0 -a --no-inherit -e amdgpu_pmu/sq_waves/ sleep 2".split()).stderr
    assert "counted by the daemon" in told and "sq_waves: block SQ, event 4" in told
    assert len(re.findall(r"[1-9][\d,]+  amdgpu_pmu/sq_waves/", told)) == 3
    assert values_of(daemon.run("stat", "-j", "-e", "pmu_stub/sq_waves/", "-a", "sleep", "0.3").stderr)["pmu_stub/sq_waves/"] > 0
    assert "flops, compute, memory" in daemon.run("stat", "-M", "flop", "true", status=1).stderr


@needs_probes
def test_no_inherit_leaves_the_children_out(serve):
    daemon = serve("mi210", {})
    for command, waves in ((TENANT.split(), TENANT_WAVES), (["sh", "-c", f"{TENANT}; true"], 0)):
        assert values_of(daemon.run("stat", "-j", "-i", "-e", "sq_waves", "--", *command).stderr) == {"sq_waves": waves}


@pytest.mark.parametrize("with_daemon", [False, True])
def test_a_command_gets_its_joules_and_the_figures_that_its_events_allow(workspace, serve, with_daemon):
    tenant = "wavemeter-emu tenant --count 1 --busy 3s --watts 300 --rate gl2c_hit=3e6 --rate gl2c_miss=1e6".split()
    if with_daemon:
        report = serve("mi300x", {"idle_watts": 100}).run("stat", "--", *tenant).stderr
    else:
        report = workspace.run("stat", "--", *tenant, gpus="mi300x", scenario={"idle_watts": 100}).stderr
    assert re.search(r" 75\.0 % +L2 hit rate", report) and "<missing>" not in report
    joules = float(re.search(r"([\d.]+) J +Energy", report)[1])
    seconds = float(re.search(r"([\d.]+) seconds time elapsed", report)[1])
    # It may be billed the idle power of the second in which it came, and of that in which it went.
    assert 3 * 400 * 0.95 < joules < 3 * 300 + (seconds + 2) * 100


def test_a_figure_without_its_events_is_named_as_missing(workspace):
    done = workspace.run("stat", "-j", "-M", "flops_f32,cache,verdict", "-a", "sleep", "1", gpus="rx9070xt",
                         scenario={"stuck_counters": True, "tenants": [{"pod": "team/job"}]})
    rows = {row["metric"]: row for row in rows_of(done.stderr)}
    assert {row["metric-value"] for row in rows.values()} == {"<missing>"}
    assert rows["flops_f32"]["reason"] == "gfx1201 has no events for it"
    assert rows["l2_hit"]["reason"] == "gl2c_hit and gl2c_miss are stuck"
    assert "stuck" in rows["verdict"]["reason"]
