"""Builds images with buildah, from the bases that `fetch` made."""

import contextlib

from harness import CACHE, ROOT
from rig import HERE, run

BUILDAH = ["buildah", "--root", CACHE / "cluster/images", "--runroot", CACHE / "cluster/images-run"]


def buildah(*arguments, **options):
    return run(*BUILDAH, *arguments, **options)


def build(target):
    """Builds a target of the project's Dockerfile with the machine's compiler cache, and returns the image's name."""
    name = f"localhost/wavemeter:{target}"
    compiler_cache = run("ccache", "--get-config", "cache_dir").strip()
    buildah(
        *["build", "--isolation=chroot", "--pull-never", "--layers", f"--target={target}", f"--tag={name}"],
        *["--build-arg=BUILD_IMAGE=localhost/builder", "--build-arg=BASE_IMAGE=localhost/base"],
        *["--build-arg=CONDA_IMAGE=localhost/micromamba", f"--volume={compiler_cache}:/root/.cache/ccache"],
        # Its path is among the compiler's flags, which the cache compares.
        *[f"--build-arg=WAVEMETER_CACHE={CACHE}", ROOT],
        timeout=3600,
    )
    return name


def build_pause(folder):
    name = "localhost/pause:test"
    run("cc", "-static", "-Os", "-o", folder / "pause", HERE / "node/pause.c")
    working = buildah("from", "scratch").strip()
    buildah("copy", working, folder / "pause", "/pause")
    buildah("config", "--entrypoint", '["/pause"]', working)
    buildah("commit", "--rm", "--timestamp=0", working, name)
    return name


def save(name, path):
    buildah("push", name, f"docker-archive:{path}:{name}")


@contextlib.contextmanager
def container(image, *options):
    """Yields the words that run a command in a new container, which has this machine's network."""
    name = buildah("from", "--pull-never", image).strip()
    try:
        # On GFX9, waves are counted only with that capability.
        yield [*BUILDAH, "run", "--isolation=chroot", "--cap-add=CAP_PERFMON", *options, name, "--"]
    finally:
        buildah("rm", name)
