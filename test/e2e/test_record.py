"""wavemeter record and report, against what programs and the emulator know to be true."""

import collections
import json
import os
import re
import signal
import subprocess

import pytest
from harness import children_of, program, wait_until
from harness.processes import Background
from harness.workspace import ROOT, run
from test_hip import HIP, compile_kernels, hip_program

FORMAT_1 = ROOT / "exporter/cli/report/testdata/format-1.data"
SCALE = {"_ZN6vision5scaleIfLi4EEEvPT_": "void vision::scale<float, 4>(float*)"}
VALU = "sq_insts_valu"
RATES = {"gemm": {"sq_waves": 2e6, VALU: 4e9}, "softmax": {"sq_waves": 8e6, VALU: 1e8}, "norm": {"sq_waves": 1e6, VALU: 1e9}}
FIRST_PID = """/usr/bin/python3 -c 'import json; print(json.load(open(0))["tenants"][0]["pid"])'"""
LOAD = {"steps": [1, 0.3, 0.7], "each": "700ms"}

needs_probes = pytest.mark.skipif(os.geteuid() != 0, reason="the probes need root")
needs_hip = pytest.mark.skipif(not HIP.exists(), reason="needs scripts/setup all")


def report(workspace, *words, **options):
    return workspace.run("report", *words, cwd=workspace.path, **options)


def kernels_in(workspace, *files):
    return {row["kernel"]: row for row in map(json.loads, report(workspace, "--json", *files).stdout.splitlines())}


def as_launched(rows):
    return {name: {"dispatches": row["launches"], "waves": row["waves"]} for name, row in rows.items()}


def demangled(launched):
    return {SCALE.get(name, name): counts for name, counts in launched.items()}


def final_truth(workspace):
    return json.loads((workspace.node / "truth.json").read_bytes())


def mixed_tenant(packets, **more):
    kernels = [{"name": name, "packet": f"{packet}ms", "rates": RATES[name]} for name, packet in zip(RATES, packets)]
    return {"pod": "team/trainer", "kernels": kernels, "load": LOAD, **more}


def shares_of(amounts):
    return {name: amount / sum(amounts.values()) for name, amount in amounts.items()}


@needs_probes
@needs_hip
@pytest.mark.slow
def test_a_hip_program_recorded_from_its_start_has_every_kernel_named_and_exact(workspace):
    command = hip_program("three_kernels", compile_kernels(workspace, "rx9070xt"))
    done = workspace.run("record", "--", *command, gpus="rx9070xt", scenario={}, cwd=workspace.path)
    launched, recorded = demangled(json.loads(done.stdout)), as_launched(kernels_in(workspace))
    assert len(launched) == 3 and {name: recorded.pop(name, None) for name in launched} == launched

    # What is left are ROCr's copy kernels, which no code object lists.
    [process] = [each for each in final_truth(workspace)["processes"] if each["comm"] == "three_kernels"]
    of_rocr = [counts for name, counts in process["kernels"].items() if name.startswith("rocr:")]
    assert list(recorded.values()) == of_rocr and all(re.fullmatch("0x[0-9a-f]+", name) for name in recorded)


@needs_probes
@needs_hip
@pytest.mark.slow
def test_a_running_hip_program_in_another_mount_namespace_is_recorded_without_its_neighbour(serve):
    node = serve("mi300x", {"tenants": [{"pod": "team/neighbour"}]})
    workspace, private = node.workspace, node.workspace.path / "private"
    private.mkdir()
    # Its code object is in a file system that the recorder cannot see.
    script = 'mount -t tmpfs none "$0" && mv "$1" "$0" && shift && exec "$@"'
    words = ["unshare", "--mount", "sh", "-c", script, private, compile_kernels(workspace, "mi300x"),
             *hip_program("three_kernels", private / "kernels.hsaco")]
    with subprocess.Popen(node.emu("join", "--", *words), env=node.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tenant:
        tenant.stdout.readline()
        [pid] = [each["pid"] for each in node.truth()["processes"] if each["comm"] == "three_kernels"]
        assert os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt") and not any(private.iterdir())
        recorder = Background(node.command("record", "-o", workspace.path / "wavemeter.data", "-p", pid),
                              workspace.write("recorder.log", ""), node.env)
        try:
            recorder.wait_for_log("Recording")
            launched = demangled(json.loads(tenant.communicate(b"again\n", 60)[0]))
            assert recorder.popen.wait(60) == 0
        finally:
            recorder.stop()
    rows = kernels_in(workspace)
    assert len(launched) == 3 and as_launched(rows) == launched
    assert all(row["pids"] == [pid] for row in rows.values())


MIXES = [("mi300x", "at_completion", (37, 110, 61), False), ("rx9070xt", "at_launch", (50, 30, 20), False),
         ("mi300x", "at_launch", (37, 110, 61), True)]
if "WAVEMETER_SEEDS" in os.environ:
    MIXES = [(board, read_index, packets, shared) for board in ("mi300x", "rx9070xt") for read_index in ("at_completion", "at_launch")
             for packets, shared in [((37, 110, 61), False), ((37, 110, 61), True), ((50, 30, 20), False), ((7, 20, 11), False)]]


@needs_probes
@pytest.mark.parametrize(("board", "read_index", "packets", "shared"), MIXES)
def test_each_kernel_of_a_varying_mix_gets_its_share_of_instructions_and_time(workspace, board, read_index, packets, shared):
    tenants = [mixed_tenant(packets, start="500ms", bursts={"count": 1, "busy": "4s"})]
    if shared:
        tenants.append({"pod": "team/neighbour", "load": {"steps": [0.4, 1], "each": "450ms"}, "rates": {"sq_waves": 3e6, VALU: 2e9}})
    scenario = {"read_index": read_index, "clock": "counting", "idle_watts": 50, "tenants": tenants}
    # Power is read once a second.
    script = f"wavemeter record -e {VALU} -p $(wavemeter-emu ctl truth | {FIRST_PID}) -- sh -c 'wavemeter-emu ctl wait; sleep 1.2'"
    run([*workspace.emulator(board, scenario), "sh", "-c", script], workspace.environment(True, {"WAVEMETER_ENERGY_IDLE_WATTS": 50}),
        cwd=workspace.path)
    truth, rows = final_truth(workspace)["tenants"][0]["kernels"], kernels_in(workspace)
    # The truth's waves of the first kernel include ROCr's upload of the code, which has no instructions.
    waves = {name: round(each["totals"][VALU] * RATES[name]["sq_waves"] / RATES[name][VALU]) for name, each in truth.items()}
    assert as_launched(rows) == {name: {"dispatches": each["dispatches"], "waves": waves[name]} for name, each in truth.items()}

    true = shares_of({name: each["totals"][VALU] for name, each in truth.items()})
    total = sum(row["events"][VALU] for row in rows.values())
    errors = {name: abs(row["events"][VALU] / total - true[name]) for name, row in rows.items()}
    doubts = {name: row["uncertain"]["events"][VALU] / total for name, row in rows.items()}
    true_time = shares_of({name: truth[name]["dispatches"] * packet for name, packet in zip(RATES, packets)})
    time_errors = [abs(share - true_time[name]) for name, share in shares_of({name: row["seconds"] for name, row in rows.items()}).items()]
    print(f"\n| {board}, {read_index}, {packets}, {shared} | {max(errors.values()):.1%} | {max(doubts.values()):.1%} | {max(time_errors):.1%} |")
    assert max(errors.values()) <= 0.10 and all(errors[name] <= doubts[name] for name in rows)
    assert shared or max(time_errors) <= 0.05  # a neighbour stretches some packets more than others
    assert total == pytest.approx(sum(each["totals"][VALU] for each in truth.values()), rel=0.15 if shared else 0.03)
    joules = {name: each["active_joules"] for name, each in truth.items()}
    assert shared or sum(row["joules"] for row in rows.values()) == pytest.approx(sum(joules.values()), rel=0.15)
    for name, row in rows.items():
        assert row["joules"] == pytest.approx(joules[name], abs=row["uncertain"]["joules"]), name


@needs_probes
@pytest.mark.sanitize
def test_perfs_habits_record_whole_gpus_and_a_mix_that_never_varies_says_that_it_is_uncertain(workspace):
    scenario = {"tenants": [mixed_tenant((0.3, 0.1))]}
    options = {"gpus": "mi300x", "scenario": scenario, "cwd": workspace.path}
    workspace.run("record", "-e", "amdgpu_pmu/sq_waves/", "-a", "sleep", "1", **options)
    table = report(workspace).stdout
    assert re.search(r"SECONDS +LAUNCHES +WAVES +JOULES +sq_waves +KERNEL\n.*% \+-.* gemm\n.* softmax\n", table), table
    assert (workspace.path / "wavemeter.data").stat().st_mode & 0o777 == 0o600

    workspace.run("record", "-e", f"{VALU},gl2c_ea_rdreq", "-a", "sleep", "1", **options)
    truth, rows = final_truth(workspace)["tenants"][0]["kernels"], kernels_in(workspace)
    true = shares_of({name: each["totals"][VALU] for name, each in truth.items()})
    total = sum(row["events"][VALU] for row in rows.values())
    for name, row in rows.items():
        assert abs(row["events"][VALU] - true[name] * total) <= row["uncertain"]["events"][VALU]
        assert row["events"].keys() == {VALU, "sq_waves"} and row["missing"].keys() == {"gl2c_ea_rdreq"}

    old, new = kernels_in(workspace, "wavemeter.data.old")["gemm"], rows["gemm"]
    compared = report(workspace, "wavemeter.data.old", "wavemeter.data").stdout
    change = f"{new['launches'] / old['launches'] - 1:+.1%}"
    assert re.search(rf" {old['launches']:,} +{new['launches']:,} +{re.escape(change)} .* gemm\n", compared), compared
    assert re.search(rf"{VALU} A +B +CHANGE.*\n(.+\n)+.* - +[\d.]+[MG] +- .*\(all\)", compared), compared
    assert "B: Missing" in compared


@needs_probes
def test_the_file_of_a_killed_recorder_is_reported(boot, workspace):
    node = boot("rx9070xt", tenants=[mixed_tenant((7, 20, 11))])
    file = workspace.path / "wavemeter.data"
    recorder = Background(node.words("join", "--", program("wavemeter"), "record", "-a", "-o", file),
                          workspace.write("recorder.log", ""), node.env)
    try:
        recorder.wait_for_log("Recording")
        wait_until(lambda: file.read_bytes().count(b'"window"') > 10, "some windows")
        os.kill([*children_of(recorder.popen.pid, "wavemeter"), recorder.popen.pid][0], signal.SIGKILL)
    finally:
        recorder.stop()
    with file.open("ab") as half_written:
        half_written.write(b'{"entry":"wind')
    rows = kernels_in(workspace)
    assert rows.keys() == RATES.keys() and all(row["launches"] >= 5 for row in rows.values())
    assert "The recorder was killed" in report(workspace).stdout


@needs_probes
def test_record_ends_as_its_command_does_and_refuses_what_it_cannot_do(workspace):
    options = {"gpus": "rx9070xt", "scenario": {}, "cwd": workspace.path}
    workspace.run("record", "--", "sh", "-c", "exit 7", status=7, **options)
    assert "No kernel was seen" in report(workspace).stdout and kernels_in(workspace) == {}
    assert "is not a regular file" in workspace.run("record", "-o", ".", "true", status=1, **options).stderr
    assert "counts all units" in workspace.run("record", "-e", "sq_waves,se=1", "true", status=1, cwd=workspace.path).stderr
    assert "no GPU" in workspace.run("record", "true", status=1, cwd=workspace.path).stderr
    assert not (workspace.path / "wavemeter.data.old").exists()


@pytest.mark.parametrize(("change", "error"), [
    (lambda data: data[:-1], "is truncated: it has"),
    (lambda data: data[:data.index(b"\n", len(data) // 2) + 1], "is truncated: it has"),
    (lambda data: data[:40], "is truncated"),
    (lambda data: b"", "is empty"),
    (lambda data: b"PERFILE2" + data, "is not a wavemeter recording"),
    (lambda data: data.replace(b'"version":1', b'"version":2'), "has format version 2"),
    (lambda data: data.replace(b'"symbol":"', b'"symbol":\0'), r"is damaged in line \d+"),
], ids=["byte", "lines", "header", "empty", "foreign", "newer", "damaged"])
def test_a_bad_file_gets_an_error_that_names_the_cause(workspace, change, error):
    workspace.write("bad.data", change(FORMAT_1.read_bytes()))
    for flags in [[], ["--perfetto"]]:
        done = report(workspace, "bad.data", *flags, status=1)
        assert re.match(f"error: bad.data {error}", done.stderr) and done.stdout == ""


@pytest.mark.sanitize
def test_the_timeline_follows_the_trace_event_format(workspace):
    events = json.loads(report(workspace, "--perfetto", FORMAT_1).stdout)["traceEvents"]
    by_phase = collections.defaultdict(list)
    for event in events:
        assert isinstance(event["name"], str) and 0 < event["pid"] < 2**31 and isinstance(event["args"], dict)
        by_phase[event["ph"]].append(event)
    assert by_phase.keys() == {"M", "X", "C"}
    names = {(event["name"], event["pid"], event.get("tid")): event["args"]["name"] for event in by_phase["M"]}
    for event in by_phase["C"]:
        assert ("process_name", event["pid"], None) in names and event["ts"] >= 0
        assert all(isinstance(value, int) for value in event["args"].values())

    # Perfetto drops a slice that overlaps another of its thread without nesting in it.
    ends, launches, seconds = collections.Counter(), collections.Counter(), collections.Counter()
    for event in by_phase["X"]:
        assert names["thread_name", event["pid"], event["tid"]] == event["name"]
        assert event["ts"] >= ends[event["tid"]] and event["dur"] >= 0
        ends[event["tid"]] = event["ts"] + event["dur"]
        launches[event["name"]] += event["args"]["launches"]
        seconds[event["name"]] += event["dur"] / 1e6
    rows = kernels_in(workspace, FORMAT_1)
    assert launches.keys() == RATES.keys() and launches == {name: row["launches"] for name, row in rows.items()}
    assert seconds == pytest.approx({name: row["seconds"] for name, row in rows.items()}, rel=0.1)
