import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from .processes import assert_no_findings

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("WAVEMETER_BUILD") or ROOT / "build").resolve()
CACHE = Path(
    os.environ.get("WAVEMETER_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wavemeter"
)
PINNED_ROCR = CACHE / "rocr-6.3.3"
UNSTABLE_ROCR = CACHE / "rocr-unstable"  # Debian unstable's 6.4.3
EXPERIMENTAL_ROCR = CACHE / "rocr-experimental"  # Debian experimental's 7.2.4
ROCRS = {"system": "system", "pinned": PINNED_ROCR, "unstable": UNSTABLE_ROCR, "experimental": EXPERIMENTAL_ROCR}


def rocr_for(gpus, name=None):
    """What --rocr takes for a name in ROCRS; by default, for the ROCr that suits the boards. Skips without it."""
    if name is None and "strix-halo" in gpus:
        name = "experimental"
    elif name is None and "mi355x" in gpus:
        name = "unstable"
    elif name is None:
        name = "pinned" if PINNED_ROCR.exists() or any(new in gpus for new in ("rx9", "rx7", "780m", "mi300x")) else "system"
    if name != "system" and not ROCRS[name].exists():
        pytest.skip(f"{gpus} needs the ROCr of {ROCRS[name]}")
    return ROCRS[name]


def program(name):
    # Under a sanitizer only the product is rebuilt: the emulator stands in for a kernel and a GPU.
    sanitized = os.environ.get("WAVEMETER_SANITIZED") if name == "wavemeter" else None
    path = Path(sanitized or BUILD).resolve() / "bin" / name
    assert path.exists(), f"{path} is not built"
    return str(path)


def shared(name):
    """A path below the directory of reference data that lies beside the checkout. Skips the test without it."""
    path = Path(os.environ.get("WAVEMETER_SHARED") or ROOT.parent / "shared") / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path


def scratch_parent():
    """Memory, where it has room: a disk that discards freed blocks takes seconds to delete an emulated sysfs."""
    if "TMPDIR" in os.environ or not os.access("/dev/shm", os.W_OK):
        return None
    memory = os.statvfs("/dev/shm")
    return "/dev/shm" if memory.f_bavail * memory.f_frsize > 2**30 and not memory.f_flag & os.ST_NOEXEC else None


class Workspace:
    """A node's files. Its path is short, because a Unix socket's may have only 107 bytes."""

    usual_rocr = None

    def __init__(self):
        self.path = Path(tempfile.mkdtemp(prefix="wavemeter-", dir=scratch_parent()))
        self.path.chmod(0o755)
        self.node = self.path / "node"  # the emulator's --state-dir
        (self.path / "sysfs").mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.path, ignore_errors=True)

    def write(self, name, content):
        """Replaces a file in one step. Content that is neither text nor bytes is written as YAML."""
        if not isinstance(content, (str, bytes)):
            content = yaml.safe_dump(content, sort_keys=False)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(path.name + ".new")
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        return draft.replace(path)

    def environment(self, emulated=False, overrides=None):
        """No default path or port is left in force. An override of None removes a variable."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("WAVEMETER_")}
        env["PATH"] = f"{BUILD / 'bin'}:{env.get('PATH', os.defpath)}"
        env["WAVEMETER_WEB_LISTEN_ADDRESS"] = "127.0.0.1:0"
        env["WAVEMETER_CACHE"] = CACHE
        env["WAVEMETER_PATH_SLURM_JOBS"] = self.path / "slurm"
        if not emulated:  # the emulator sets these itself
            env["WAVEMETER_PATH_SYSFS"] = self.path / "sysfs"
            env["WAVEMETER_PATH_CONTAINER_LOGS"] = self.path / "container-logs"
            env["WAVEMETER_PATH_KUBELET_SOCKET"] = self.path / "kubelet.sock"
            env["WAVEMETER_PATH_STATE"] = self.path / "state"
            env["WAVEMETER_PATH_CONTROL_SOCKET"] = self.path / "state/control.sock"
        env.update(overrides or {})
        return {name: str(value) for name, value in env.items() if value is not None}

    def emulator(self, gpus, scenario=None, rocr=None):
        """The words that start an emulated node, up to and including "--"."""
        rocr = rocr_for(gpus, rocr or self.usual_rocr)
        words = [program("wavemeter-emu"), "--gpus", gpus, "--state-dir", self.node, "--rocr", rocr]
        if scenario is not None:
            words += ["--scenario", self.write("scenario.yaml", scenario)]
        return [*map(str, words), "--"]

    def run(self, *args, gpus=None, scenario=None, rocr=None, env=None, **options):
        """Runs `wavemeter ARGS` to its end: on a new emulated node with `gpus`, else on a node without any."""
        prefix = self.emulator(gpus, scenario, rocr) if gpus else []
        return run([*prefix, program("wavemeter"), *args], self.environment(bool(gpus), env), **options)


def run(command, env, status=0, timeout=120.0, **options):
    """Returns the CompletedProcess, with text output. A status of None accepts any."""
    words = list(map(str, command))
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(words, env=env, timeout=timeout, encoding="utf-8", check=False, **{**pipes, **options})
    assert_no_findings(done.stderr or "")
    assert status in (None, done.returncode), f"{words} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done
