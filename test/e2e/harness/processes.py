import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from .waiting import wait_until

FINDINGS = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: |wavemeter-emu: violation")


def stat_of(pid):
    """The command's name and the later fields of /proc/PID/stat, or None once the process is gone."""
    try:
        text = Path(f"/proc/{pid}/stat").read_text(errors="replace")
    except OSError:
        return None
    head, _, tail = text.rpartition(") ")
    return head.partition("(")[2], tail.split()


def is_alive(pid):
    stat = stat_of(pid)
    return stat is not None and stat[1][0] not in "ZX"


def children_of(parent, name=None):
    """The pids of a process's live children; with `name`, of those that run that program."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        stat = stat_of(pid)
        if stat and int(stat[1][1]) == parent and stat[1][0] not in "ZX" and (name is None or stat[0] == name[:15]):
            found.append(int(pid))
    return sorted(found)


def descriptors_of(pid):
    """What each open descriptor of a process refers to."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def assert_no_findings(log):
    finding = FINDINGS.search(log)
    assert finding is None, f"a sanitizer or the emulator objected:\n{log[max(finding.start() - 200, 0):][:6000]}"


class Background:
    """A command in a process group of its own, with its output in a file."""

    def __init__(self, command, log_file, env=None):
        self.log_file = log_file
        with open(log_file, "ab") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)), env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait_for_log(self, pattern, count=1, timeout=60.0):
        """Returns the match that makes `count` of them."""

        def found():
            status = self.popen.poll()
            matches = list(re.finditer(pattern, self.log))
            if len(matches) >= count:
                return matches[count - 1]
            assert status is None, f"it ended with status {status} before it logged {pattern!r}:\n{self.log[-3000:]}"
            return None

        return wait_until(found, f"{pattern!r} in the log", timeout, interval=0.03)

    def stop(self, timeout=30.0):
        """Sends SIGTERM unless it has ended, and returns its status."""
        self.popen.terminate()
        try:
            return self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
            raise AssertionError(f"{self.popen.args[0]} ignored SIGTERM for {timeout:g} s") from None
