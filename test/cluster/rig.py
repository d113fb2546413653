"""Paths and process handling that the chart, image and cluster tests share."""

import subprocess
import time
from pathlib import Path

import pytest
import yaml
from harness import CACHE, ROOT

HERE = Path(__file__).resolve().parent
CHART = ROOT / "charts/wavemeter"
KUBERNETES = CACHE / "cluster/kubernetes-1.34.3"


def tool(name):
    path = KUBERNETES / "bin" / name
    assert path.exists(), f"{path} is missing: run test/cluster/fetch"
    return path


def run(*command, timeout=600, **options):
    """The command's output. If it fails, so does the test, with what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, f"{' '.join(done.args)} gave {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def render(values, namespace="monitoring", flags=()):
    """The chart's objects, by kind."""
    manifest = run(tool("helm"), "template", "wavemeter", CHART, "-n", namespace, "-f", "-", *flags,
                   input=yaml.safe_dump(values))
    objects = {}
    for item in filter(None, yaml.safe_load_all(manifest)):
        objects.setdefault(item["kind"], []).append(item)
    return objects


def wait_for(what, condition, timeout=300, interval=1):
    """The first true value of condition(). An AssertionError from it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if last := condition():
                return last
        except AssertionError as error:
            last = error
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what}; last saw: {last}")
        time.sleep(interval)


class PrivateNetwork:
    """A network namespace with only a loopback device, and the servers that run in it."""

    def __init__(self, logs):
        self._logs = logs
        holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._processes = [holder]
        assert holder.stdout.readline() == b"up\n", "making a network namespace needs root"
        self.enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]

    def start(self, *command, **options):
        with open(self._logs / f"{Path(command[0]).name}.log", "w") as log:
            bound = [*self.enter, "setpriv", "--pdeathsig=KILL", *map(str, command)]
            self._processes.append(subprocess.Popen(bound, stdout=log, stderr=log, **options))
        return self._processes[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._processes):
            process.kill()
            process.wait()
