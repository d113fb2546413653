"""What saves CI its time must not hide a failure."""

import json
import shutil

import pytest
from harness import ROOT
from harness.workspace import run

pytestmark = pytest.mark.slow

SETTINGS = "{Checks: '-*,modernize-use-nullptr%s', WarningsAsErrors: '*', HeaderFilterRegex: '.*'}"
HEADER = "#ifdef OLD\nint* old = 0;\n#endif\ntypedef int Count;\n"


def describe_build(project, flags=""):
    source = str(project / "main.cpp")
    entry = {"directory": str(project), "file": source, "command": f"/usr/bin/c++ {flags} -I{project} -c {source}"}
    (project / "compile_commands.json").write_text(json.dumps([entry]))


@pytest.fixture
def project(workspace):
    workspace.write("project/.clang-tidy", SETTINGS % "")
    workspace.write("project/count.h", HEADER)
    folder = workspace.write("project/main.cpp", '#include "count.h"\nCount count;\n').parent
    describe_build(folder)
    return folder


def tidy(project, status=0):
    env = {"WAVEMETER_CACHE": str(project.parent / "cache")}
    return run([ROOT / "scripts/tidy", ".", "main.cpp"], env, status=status, cwd=project).stdout


def test_a_file_that_passed_is_not_checked_again_even_in_another_clone(project):
    assert tidy(project).startswith("1 checked")
    clone = shutil.copytree(project, project.with_name("clone"))
    describe_build(clone)
    assert tidy(clone).startswith("0 checked")


CHANGES = {
    "source": lambda project: (project / "main.cpp").write_text("int* old = 0;\n"),
    "header": lambda project: (project / "count.h").write_text(HEADER + "int* old = 0;\n"),
    "missing header": lambda project: (project / "count.h").unlink(),
    "flags": lambda project: describe_build(project, "-DOLD"),
    "settings": lambda project: (project / ".clang-tidy").write_text(SETTINGS % ",modernize-use-using"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_finding_shows_every_time_whatever_change_brought_it(project, change):
    tidy(project)
    CHANGES[change](project)
    for _ in range(2):
        assert "error:" in tidy(project, status=1)


@pytest.mark.parametrize("lint, tests", [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_ci_fails_if_lint_or_a_test_does_and_shows_both(workspace, lint, tests):
    for name in [".ci/run", "scripts/lib/spare_time.sh"]:
        workspace.write(name, (ROOT / name).read_text())
    for name, status in {"setup": 0, "lint": lint, "test": tests}.items():
        workspace.write(f"scripts/{name}", f"#!/bin/sh\necho {name} gave {status}\nexit {status}\n").chmod(0o755)
    output = run(["bash", workspace.path / ".ci/run"], None, status=lint | tests).stdout
    assert f"test gave {tests}" in output
    assert ("lint gave 1" in output) == bool(lint)
