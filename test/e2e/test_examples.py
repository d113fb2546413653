"""The examples in README.md, docs/ and --help. examples.py says how one is marked."""

import os
import re
import shlex

import pytest

import examples
from harness import ROOT, program
from harness.processes import Background, assert_no_findings
from harness.workspace import run

BLOCKS = examples.all_blocks()
SHELL = [block for block in BLOCKS if block.language == "sh"]
STARTS_A_NODE = re.compile(r"wavemeter-emu (?!join|ctl|tenant)|scripts/run\b")
DAEMON_ADDRESS = re.compile(r"(localhost|127\.0\.0\.1):9420")
# Run here, these would change the machine, reach beyond it, or start this suite again.
BEYOND_THE_SCRATCH_DIRECTORY = re.compile(
    r"(^|[;&|(] *)(sudo|apt|apt-get|dpkg|docker|podman|helm|kubectl|systemctl|git|npm|cmake|micromamba"
    r"|(\./)?scripts/(setup|test|lint))( |$)"
)


def cases(blocks):
    return [
        pytest.param(block, id=f"{block.page}:{block.line}", marks=[pytest.mark.slow] * ("slow" in block.options))
        for block in blocks
    ]


def test_blocks_are_found_with_their_options_and_files():
    page = (
        "<!-- file: a.yaml -->\n```yaml\nx: 1\n```\n\n1. Then:\n\n"
        "   <!-- example: daemon by=a by=b -->\n   ```sh\n   one \\\n     two  # why\n   three\n   ```\n"
    )
    file, example = examples.blocks_of("page", page)
    assert (file.language, example.language, example.line) == ("yaml", "sh", 9)
    assert example.options == {"daemon": [""], "by": ["a", "b"]}
    assert example.files == {"a.yaml": "x: 1\n"}
    assert example.commands() == ["one two", "three"]


def test_no_example_escapes():
    assert SHELL
    for block in BLOCKS:
        where = f"{block.page}:{block.line}"
        assert block.language not in ("", "bash", "shell", "console", "zsh"), f"{where}: use ```sh or ```text"
        assert set(block.options) <= examples.OPTIONS, f"{where} has an unknown option"


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in examples.pages():
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", (ROOT / page).read_text()):
            target = (ROOT / page).parent / path if path else ROOT / page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page}: {path}#{anchor}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("example", cases(block for block in SHELL if "by" in block.options))
def test_example_is_run_by_the_test_that_it_names(example):
    tests = examples.squeezed(" ".join((ROOT / path).read_text() for path in example.options["by"]))
    if name := example.option("name"):
        assert examples.script(example.page, name) == example.text
        reads_the_page = re.search(rf"examples\.(script|py)\W+{re.escape(example.page)}", tests) is not None
        asks_for_it = f'"{name}")' in tests or f"{example.page} {name}" in tests
        assert reads_the_page and asks_for_it
    else:
        assert [command for command in example.commands() if command not in tests] == []


def scratch_directory(workspace, example):
    directory = workspace.path / "checkout"
    directory.mkdir()
    for name, content in example.files.items():
        workspace.write(f"checkout/{name}", content)
    for entry in ROOT.iterdir():
        if entry.name != ".git" and not (directory / entry.name).exists():
            (directory / entry.name).symlink_to(entry)
    return directory


@pytest.mark.parametrize("example", cases(block for block in SHELL if "by" not in block.options))
def test_example_runs(example, workspace, serve):
    for command in example.commands():
        assert not BEYOND_THE_SCRATCH_DIRECTORY.search(command), f"mark this with by=: {command}"
    if "root" in example.options and os.geteuid() != 0:
        pytest.skip("this example needs root")
    text = example.text
    if re.search(r"\b(curl|wget)\b", text):
        hosts = re.findall(r"\w+://[^/\s]+|[\w.]+:\d{2,5}\b", DAEMON_ADDRESS.sub("/", text))
        assert "daemon" in example.options and not hosts, "an example may fetch only from its own daemon"

    gpus = example.option("gpus", "rx9070xt")
    gpus = None if gpus == "none" else gpus
    scenario = {} if "idle" in example.options else None
    if "daemon" in example.options:
        daemon = serve(gpus, scenario, workspace=workspace)
        text = DAEMON_ADDRESS.sub(daemon.address, text)
        prefix, env = daemon.emu("join", "--") if gpus else [], daemon.env
    elif STARTS_A_NODE.search(text):
        prefix, env = [], workspace.environment(emulated=True)
    else:
        prefix, env = workspace.emulator(gpus, scenario) if gpus else [], workspace.environment(bool(gpus))

    # After "cd" and these options, bash replaces itself with a last simple command, which then gets the signal.
    directory = shlex.quote(str(scratch_directory(workspace, example)))
    command = [*prefix, "bash", "-e", "-o", "pipefail", "-c", f"cd {directory}\n{text.rstrip()}"]
    if "serves" not in example.options:
        done = run(command, env, status=int(example.option("status", "0")), timeout=600)
        assert_no_findings(done.stdout)
        return
    server = Background(command, workspace.write("log", ""), env)
    try:
        server.wait_for_log("listening on", timeout=600)
    finally:
        status = server.stop()
    assert_no_findings(server.log)
    assert status == 0, server.log


def help_pages(workspace, *path):
    """The words of each command, subcommands included, with its help."""
    text = workspace.run(*path, "--help").stdout
    yield path, text
    for name in re.findall(r"^  ([a-z][\w-]*)(?: |$)", text.partition("\nSubcommands:")[2].partition("\n\n")[0], re.M):
        yield from help_pages(workspace, *path, name)


def test_every_command_has_help_with_an_example_that_parses(workspace):
    helps = dict(help_pages(workspace))
    promised = "serve, dump, check-config, list, stat, top, doctor, pause, resume, pm4 encode, pm4 decode"
    assert {tuple(name.split()) for name in promised.split(", ")} <= set(helps)
    for path, text in helps.items():
        lines = text.partition("\nExample")[2].replace("\\\n", " ")
        calls = [shlex.split(call) for call in re.findall(r"(?:^ +|\| |-- )wavemeter ([^|>#\n]*)", lines, re.M)]
        calls = [call for call in calls if tuple(call[: len(path)]) == path]
        assert calls, f"wavemeter {' '.join(path)} --help has no example"
        for call in calls:
            command = max((each for each in helps if tuple(call[: len(each)]) == each), key=len)
            known = set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w.-]*", helps[command].partition("\nExample")[0]))
            own = call[: call.index("--")] if "--" in call else call
            flags = {word.partition("=")[0] if word[1] == "-" else word[:2] for word in own if re.match("-.", word)}
            assert {flag for flag in flags if {flag, flag.replace("--no-", "--")}.isdisjoint(known)} == set(), call


def test_the_emulator_has_help_with_an_example(workspace):
    text = run([program("wavemeter-emu"), "--help"], workspace.environment()).stdout
    assert re.search(r"^Examples?:\n +wavemeter-emu ", text, re.M)
