"""Builds a guest's only file system: an initramfs with the programs under test and the kernel's modules."""

import lzma
import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
SEARCH_PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), env={**os.environ, "PATH": SEARCH_PATH}, text=True,
                          capture_output=True, check=False, **options)
    assert done.returncode == 0, f"{words} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def system_program(name):
    path = shutil.which(name, path=SEARCH_PATH)
    assert path, f"{name} is not installed; scripts/packages/all lists what the guests need"
    return Path(path)


class Kernel:
    """Debian's kernel of one series, fetched on first use."""

    def __init__(self, series):
        self.folder = Path(run(HERE / "fetch-kernel", series).strip())
        (self.image,) = self.folder.glob("boot/vmlinuz-*")
        self.release = self.image.name.removeprefix("vmlinuz-")

    def modules_for(self, name):
        """A module and all that it needs, in the order of loading."""
        listing = run("modprobe", "-d", self.folder, "-S", self.release, "--show-depends", name)
        return [Path(path) for path in dict.fromkeys(re.findall(r"^insmod (.*?) *$", listing, re.MULTILINE))]

    def build_mock_modules(self, folder):
        shutil.copytree(HERE / "modules", folder)
        run("make", "-C", self.folder / f"usr/src/linux-headers-{self.release}", f"M={folder}",
            "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
        return sorted(folder.glob("*.ko"))


class Image:
    def __init__(self, root):
        self.root = root
        for name in ("bin", "dev", "proc", "sys", "run", "tmp", "opt/bin", "modules/with_btf", "modules/without_btf"):
            (root / name).mkdir(parents=True)
        shutil.copy(HERE / "init", root)
        self.add_program(system_program("busybox"), "bin")

    def add_program(self, path, folder="opt/bin"):
        shutil.copy(path, self.root / folder)
        libraries = subprocess.run(["ldd", path], text=True, capture_output=True, check=False).stdout
        for library in re.findall(r"(/\S+) \(0x", libraries):
            copy = self.root / library.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)

    def add_modules(self, paths):
        """Adds each with its BTF, and without, as DKMS would have built it. Returns their names."""
        names = []
        for path in paths:
            names.append(path.name.partition(".")[0].replace("-", "_"))
            plain, stripped = (self.root / f"modules/{kind}/{names[-1]}.ko" for kind in ("with_btf", "without_btf"))
            plain.write_bytes(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())
            # The kernel looks up each entry of this list for ftrace, which for amdgpu takes half a minute. No probe
            # attaches to a module's function.
            run("objcopy", "--remove-section=__mcount_loc", plain)
            run("objcopy", "--remove-section=.BTF", "--strip-debug", plain, stripped)
        return names

    def pack(self, archive):
        for path in [self.root, *self.root.rglob("*")]:
            path.chmod(0o755)  # whatever the umask, since the exporter does not run as root
        names = "".join(f"{path.relative_to(self.root)}\n" for path in sorted(self.root.rglob("*")))
        run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive, input=names, cwd=self.root)
        shutil.rmtree(self.root)
        return archive
