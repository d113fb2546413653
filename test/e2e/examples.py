#!/usr/bin/python3
"""Finds the shell examples in README.md and docs/. `examples.py PAGE NAME` prints one, for another test to run.

test_examples.py runs every ```sh block under `bash -e -o pipefail`, in a scratch directory that links to the top-level
files of the repository. The node is an emulated rx9070xt with the default tenants, unless the block starts one itself.
A comment on the line above the fence, such as <!-- example: daemon gpus=mi300x -->, holds options:

  daemon     a daemon runs on the node, and its address stands in for localhost:9420
  serves     the block runs until it logs "listening on", and is then sent SIGTERM
  gpus=LIST  the boards; "none" runs no emulator
  idle       the node has no tenants
  status=N   the exit status to expect
  root       it ends with 0 only for root, so others skip it
  slow       only scripts/test --all runs it
  by=FILE    another test runs it. That file holds each of its commands, or takes the block from the page by its name
  name=NAME  for script() and the command line

Any block below <!-- file: NAME --> is written to NAME for the page's later examples.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OPTIONS = {"daemon", "serves", "gpus", "idle", "status", "root", "slow", "by", "name"}
BLOCK = re.compile(
    r"^(?: *<!-- *(?P<marker>example|file): *(?P<words>[^\n]*?) *-->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)[^\n]*\n(?P<body>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str
    options: dict[str, list[str]]
    files: dict[str, str]

    def option(self, name: str, default: str = "") -> str:
        return self.options.get(name, [default])[-1]

    def commands(self) -> list[str]:
        lines = (re.sub(r"(^|\s)#\s.*", "", line) for line in self.text.replace("\\\n", " ").splitlines())
        return [squeezed(line) for line in lines if line.strip()]


def squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def pages() -> list[str]:
    return [str(path.relative_to(ROOT)) for path in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])]


def blocks_of(page: str, text: str) -> list[Example]:
    """Every fenced block, in any language."""
    blocks = []
    files: dict[str, str] = {}
    for block in BLOCK.finditer(text):
        body = "".join(line.removeprefix(block["indent"]) for line in block["body"].splitlines(keepends=True))
        options: dict[str, list[str]] = {}
        if block["marker"] == "file":
            files = {**files, block["words"]: body}
        elif block["marker"]:
            for name, _, value in (word.partition("=") for word in block["words"].split()):
                options.setdefault(name, []).append(value)
        blocks.append(Example(page, text.count("\n", 0, block.start("body")), block["language"], body, options, files))
    return blocks


def all_blocks() -> list[Example]:
    return [block for page in pages() for block in blocks_of(page, (ROOT / page).read_text())]


def script(page: str, name: str) -> str:
    found = [block.text for block in blocks_of(page, (ROOT / page).read_text()) if block.option("name") == name]
    if len(found) != 1:
        raise LookupError(f"{page} has {len(found)} examples named {name}")
    return found[0]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: examples.py PAGE NAME")
    print(script(sys.argv[1], sys.argv[2]), end="")
