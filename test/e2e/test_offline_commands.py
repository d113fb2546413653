"""check-config, list and pm4, which need no daemon and no GPU."""

import json
import re
import struct

import jsonschema
import pytest
import yaml

from harness import ROOT, shared

EXAMPLE = ROOT / "config/wavemeter.yaml"
SCHEMA = json.loads((ROOT / "config/wavemeter.schema.json").read_text())
WORKSPACE_PATHS = ("SYSFS", "CONTAINER_LOGS", "KUBELET_SOCKET", "SLURM_JOBS", "STATE", "CONTROL_SOCKET")
ONLY_DEFAULTS = dict.fromkeys(["WAVEMETER_WEB_LISTEN_ADDRESS", *(f"WAVEMETER_PATH_{name}" for name in WORKSPACE_PATHS)])


def dwords(text):
    return [int(word, 16) for word in text.split()]


def settings(workspace, *args, env=None):
    return yaml.safe_load(workspace.run("check-config", *args, env={**ONLY_DEFAULTS, **(env or {})}).stdout)


def schema_settings():
    return {
        (section, key): rule
        for section, rules in SCHEMA["properties"].items()
        for key, rule in rules["properties"].items()
    }


def flatten(document):
    return {(section, key): value for section, values in document.items() for key, value in values.items()}


def test_the_example_the_schema_and_the_docs_have_every_setting_with_its_default(workspace):
    defaults = flatten(settings(workspace)) | {("node", "name"): ""}
    assert flatten(yaml.safe_load(EXAMPLE.read_text())) == defaults
    assert {name: rule["default"] for name, rule in schema_settings().items()} == defaults
    rows = re.findall(r"^\| `(\w+)\.(\w+)` \| (?:`(.*?)`|empty) \|", (ROOT / "docs/configuration.md").read_text(), re.M)
    assert {(section, key): yaml.safe_load(value or "''") for section, key, value in rows} == defaults


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (EXAMPLE.read_text(), True),
        ("", True),
        ("counters:\nworkloads:\n  retain:\n", True),
        ("x-a: &a {dimensions: [se]}\nworkloads: {<<: *a, retain: 1h30m}", True),
        ("counters: {events: memory, window: 0.5s, idle_stop: off, duty_cycle: 10s/50s, dimensions: none}", True),
        ("counters: {duty_cycle: {count_for: 1s, rest_for: 1m}, custom: [{name: a, block: SQ, id: 4}]}", True),
        ("web: {listen_address: '[::1]:0'}\nenergy: {idle_watts: 41.5}", True),
        ("counter: {}", False),
        ("counters: {windw: 1s}", False),
        ("counters: {window: 100}", False),
        ("counters: {dimensions: [simd]}", False),
        ("counters: {duty_cycle: {count_for: 1s}}", False),
        ("counters: {custom: [{name: a, block: SX, id: 4}]}", False),
        ("workloads: {max_workloads: 0}", False),
        ("workloads: {max_series: 100000001}", False),
        ("web: {listen_address: [9420]}", False),
        ("log: {level: loud}", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_schema_agrees_with_check_config(workspace, text, valid):
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text)) == valid
    workspace.run("check-config", workspace.write("config.yaml", text), status=0 if valid else 1)


def test_a_flag_beats_a_variable_which_beats_the_file(workspace):
    file = workspace.write("config.yaml", {"collector": {"ebpf": False, "kepler": True, "processes": True}})
    env = {"WAVEMETER_COLLECTOR_EBPF": "true", "WAVEMETER_COLLECTOR_KEPLER": "false"}
    flags = ["--no-collector.ebpf", "--web.listen-address=127.0.0.1:1", "--web.listen-address", "[::1]:2"]
    found = settings(workspace, *flags, file, env=env)
    assert [found["collector"][name] for name in ("ebpf", "kepler", "processes")] == [False, False, True]
    assert found["web"]["listen_address"] == ["127.0.0.1:1", "[::1]:2"]


def test_an_empty_value_does_not_swallow_the_next_flag(workspace):
    found = settings(workspace, "--counters.dimensions=", "--rocr.path=", "--log.level", "debug")
    assert (found["counters"]["dimensions"], found["rocr"]["path"], found["log"]["level"]) == ([], "", "debug")


def test_check_config_prints_a_fault_and_no_settings(workspace):
    file = workspace.write("config.yaml", "counters:\n  events: [sq_wavs]\n")
    done = workspace.run("check-config", file, status=1)
    assert done.stdout == ""
    assert done.stderr.startswith(f'error: {file}:2:12: events: unknown event "sq_wavs"; did you mean sq_waves')


def test_check_config_says_what_each_target_counts(workspace):
    output = workspace.run("check-config", "--counters.events", "cpc_busy,sq_waves").stdout
    assert "# gfx906: 1 event in 1 pass; it lacks cpc_busy\n" in output
    assert "# gfx942: 2 events in 1 pass\n" in output


def test_list_needs_no_gpu(workspace):
    listing = json.loads(workspace.run("list", "--json").stdout)
    assert (listing["gpus"], listing["discovery"]["reason"]) == ([], "no_gpu")
    events = {(event["target"], event["name"]): event for event in listing["events"]}
    assert {target for target, _ in events} >= {"gfx900", "gfx950", "gfx1030", "gfx1151", "gfx1201"}
    hit = events["gfx942", "gl2c_hit"]
    assert [hit[key] for key in ("amd_name", "block", "dimensions", "id", "source")] == [
        "TCC_HIT", "TCC", ["xcc", "channel"], 17, "sdk"
    ]
    assert all(events[preset["target"], name]["meaning"] for preset in listing["presets"] for name in preset["events"])

    text = workspace.run("list", "--target", "GFX1201").stdout
    assert re.search(r"^  sq_waves +SQ +se,sa,wgp +waves +4 +sdk +\w", text, re.M)
    assert "  default: " in text and "GPUs on this node: none" in text


def test_list_shows_a_real_nodes_partitions_and_only_their_events(workspace):
    listing = json.loads(workspace.run("list", "--json", "--path.sysfs", shared("captures/mi300-cpx"), "mfma").stdout)
    assert [gpu["partition"] for gpu in listing["gpus"]] == (list(range(8)) * 8)[:63]
    assert {(event["target"], "mfma" in event["name"]) for event in listing["events"]} == {("gfx942", True)}


def test_list_shows_both_generations_and_unequal_sockets_of_one_node(workspace):
    gpus = json.loads(workspace.run("list", "--json", "sq_waves", gpus="rx9070,mi300x,mi300x-cpx").stdout)["gpus"]
    found = [(gpu["target"], gpu["partition"], gpu["compute_units"]) for gpu in gpus]
    assert found == [("gfx1201", None, 56), ("gfx942", None, 304), *(("gfx942", index, 38) for index in range(8))]
    assert len({gpu["render_minor"] for gpu in gpus}) == 10


def test_encode_reads_as_many_l2_channels_as_it_is_told(workspace):
    command = ["pm4", "encode", "--target", "gfx1151", "-e", "gl2c_hit", "--phase", "read"]
    copies = [workspace.run(*command, *flags).stdout.count("c0044000") for flags in ([], ["--l2-channels", "8"])]
    assert copies == [2 * 32, 2 * 8]


def test_encode_prints_amds_streams(workspace):
    files = [file for file in sorted(shared("pm4").glob("**/golden/*")) if "suspect" not in file.name]
    assert len(files) == 51
    for file in files:
        head, *phases = re.split(r"^\[(?:START|READ|STOP)\].*\naql .*", file.read_text(), flags=re.M)
        target, address = (re.search(rf"^{key} (\w+)", head, re.M)[1] for key in ("target", "result_address"))
        shape = re.search(r"^topology xcc=(\d+) se_total=(\d+) \S+ sa_per_se=(\d+) cu_total=(\d+)", head, re.M).groups()
        flags = [f"--{name}={value}" for name, value in zip(("xcc", "se", "sa", "cu"), shape)]
        flags += ["--target", target, "--result-address", f"0x{address}"]
        flags += ["-e", ",".join(re.findall(r"^counter (\w+)", head, re.M))]
        for phase, lines in zip(("start", "read", "stop"), phases, strict=True):
            printed = workspace.run("pm4", "encode", *flags, "--phase", phase).stdout
            assert dwords(printed) == dwords(re.sub(r".*\|", "", lines)), f"{file.name} {phase}"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--target gfx1010 -e sq_waves", 'no table for "gfx1010"; use gfx900'),
        ("--target gfx1201 -e sq_wavs", "did you mean sq_waves"),
        ("--target gfx906 -e CPC_BUSY", "it exists on gfx908"),
        ("--target gfx90a -e memory,gl2c_hit", "block TCC is full"),
        ("--target gfx942 --xcc 0 -e sq_waves", "1 to 8 XCCs"),
        ("--target gfx1201 -e sq_waves --result-address here", "not a hex number"),
    ],
)
def test_encode_names_the_cause_and_prints_no_stream(workspace, flags, cause):
    done = workspace.run("pm4", "encode", "--phase", "start", *flags.split(), status=1)
    assert cause in done.stderr
    assert done.stdout == ""


def test_decode_reads_what_encode_prints_as_hex_or_binary(workspace):
    stream = workspace.run("pm4", "encode", "--target", "gfx942", "-e", "gl2c_hit", "--phase", "read").stdout
    binary = workspace.write("stream.bin", struct.pack(f"<{len(dwords(stream))}I", *dwords(stream)))
    listing = workspace.run("pm4", "decode", input=stream).stdout
    assert len(listing.splitlines()) == len(stream.splitlines())
    assert listing.count("TCC_PERFCOUNTER0_LO -> ") == 8 * 16
    assert workspace.run("pm4", "decode", binary).stdout == listing
    assert workspace.run("pm4", "decode", workspace.write("stream.hex", stream)).stdout == listing
    with binary.open("rb") as file:
        assert workspace.run("pm4", "decode", "-", stdin=file).stdout == listing
    summary = workspace.run("pm4", "decode", "--summary", binary).stdout
    assert re.search(r"^PRED_EXEC +8 +16$", summary, re.M) and re.search(r"^COPY_DATA +256 ", summary, re.M)


def test_decode_lists_what_it_can_and_fails_with_the_offset(workspace):
    done = workspace.run("pm4", "decode", input="c0004600 407 c0017900 200", status=1)
    assert "CS_PARTIAL_FLUSH" in done.stdout
    assert done.stderr == (
        "error: standard input: dword offset 2 (byte 8): SET_UCONFIG_REG is cut off after 2 of its 3 dwords\n"
    )
    assert "and 5 more" in workspace.run("pm4", "decode", "--summary", input="c000ee00 0 " * 25, status=1).stderr


def test_decode_says_when_there_is_nothing_to_read(workspace):
    assert "holds no PM4 packets" in workspace.run("pm4", "decode", input="", status=1).stderr
    assert 'line 2: "radv:x" is not' in workspace.run("pm4", "decode", input="\n0: radv:x\n", status=1).stderr
    assert "No such file" in workspace.run("pm4", "decode", workspace.path / "absent", status=1).stderr
    assert "Is a directory" in workspace.run("pm4", "decode", workspace.path, status=1).stderr


def test_decode_refuses_what_is_past_its_limit(workspace):
    with workspace.write("huge", "").open("wb") as file:
        file.truncate(600 * 10**6)
    assert "limit of 64 MiB" in workspace.run("pm4", "decode", file.name, status=1).stderr
    assert "limit of 64 MiB" in workspace.run("pm4", "decode", "/dev/zero", status=1).stderr
