"""The steps of docs/install.md: from a clone of the last commit, into a prefix and into .deb files."""

import os
import re
import shutil

import examples
import images
import pytest
from harness import ROOT
from rig import run
from serving import SERVE, assert_serves_counters


def documented(name):
    return ["bash", "-e", "-c", examples.script("docs/install.md", name)]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with prefix/ and build/packages/. The clone is gone, so nothing can depend on it."""
    folder = tmp_path_factory.mktemp("install")
    clone = folder / "wavemeter"
    env = {**os.environ, "REPOSITORY": ROOT.as_uri(), "PREFIX": str(folder / "prefix")}
    run(*documented("source"), cwd=folder, env=env, timeout=3600)
    run(*documented("package"), cwd=clone, env=env)
    shutil.move(clone / "build/packages", folder / "build/packages")
    shutil.rmtree(clone)
    return folder


@pytest.fixture(scope="module")
def wavemeter(installed):
    return installed / "prefix/bin/wavemeter"


def test_installed_from_a_clone_it_serves_counters(wavemeter):
    command = [wavemeter.with_name("wavemeter-emu"), "--gpus", "rx9070xt,mi300x", "--", wavemeter, *SERVE]
    assert_serves_counters(command, {"gfx1201", "gfx942"})


def test_installed_from_the_debs_on_a_bare_debian_it_serves_counters(installed):
    options = [f"--volume={installed}:/download:ro", "--workingdir=/download", "--env=DEBIAN_FRONTEND=noninteractive"]
    with images.container("localhost/base", *options) as inside:
        # Debian's own tools enable the unit. They are on every system that has systemd.
        run(*inside, "sh", "-c", "apt-get -qq update && apt-get -qq install init-system-helpers")
        run(*inside, *documented("deb"))
        run(*inside, "test", "-e", "/etc/systemd/system/multi-user.target.wants/wavemeter.service")
        assert re.fullmatch(r"wavemeter:x:\d+:\s*", run(*inside, "getent", "group", "wavemeter"))

        with_defaults = 'set -a && . /etc/default/wavemeter && exec wavemeter-emu --gpus mi210 -- wavemeter "$@"'
        assert_serves_counters([*inside, "sh", "-c", with_defaults, "sh", *SERVE], {"gfx90a"})
        assert re.search(r'listen_address: \["?localhost:9420"?\]', run(
            *inside, "sh", "-c", 'set -a && . /etc/default/wavemeter && wavemeter check-config "$WAVEMETER_CONFIG_FILE"'))

        run(*inside, "sh", "-c", "echo 'log: {level: debug}' >>/etc/wavemeter/config.yaml")
        run(*inside, "sh", "-c", "dpkg --install build/packages/*.deb && grep debug /etc/wavemeter/config.yaml")

        run(*inside, "dpkg", "--purge", "wavemeter", "wavemeter-emulator")
        assert run(*inside, "find", "/etc", "/usr", "/var/lib/systemd", "-name", "*wavemeter*") == ""


def test_the_emulator_is_a_package_apart(installed):
    def files_of(package):
        (deb,) = installed.glob(f"build/packages/{package}_*.deb")
        listing = run("dpkg-deb", "--contents", deb).splitlines()
        return {line.split()[-1].removeprefix(".") for line in listing if not line.startswith("d")}

    exporter, emulator = files_of("wavemeter"), files_of("wavemeter-emulator")
    assert "/usr/bin/wavemeter-emu" in emulator and all("emu" in path for path in emulator)
    assert {path for path in exporter if "emu" in path} == {"/usr/share/doc/wavemeter/emulator.md"}
    assert exporter >= {
        "/usr/libexec/wavemeter/wavemeter-selftest",
        "/usr/share/man/man1/wavemeter.1.gz",
        "/usr/share/bash-completion/completions/wavemeter",
        "/usr/share/wavemeter/dashboards/fleet.json",
        "/usr/share/wavemeter/rules/alerts.yaml",
    }


def test_systemd_rates_the_unit_as_confined(installed):
    unit = installed / "prefix/lib/systemd/system/wavemeter.service"
    run("systemd-analyze", "security", "--offline=true", "--threshold=50", unit)


def test_the_manual_page_has_every_command_and_only_real_flags(installed, wavemeter):
    page = run("man", "--local-file", installed / "prefix/share/man/man1/wavemeter.1.gz", env={"PATH": os.defpath})
    commands = re.findall(r"^  ([a-z][\w-]*)", run(wavemeter, "--help").split("Subcommands:")[1].split("\n\n")[0], re.M)
    assert "serve" in commands
    assert set(re.findall(r"^ {7}(\S+)", page.split("COMMANDS")[1].split("OPTIONS")[0], re.M)) == set(commands)
    flags = r"--[a-z][a-z.-]*[a-z]"
    assert set(re.findall(flags, page.split("OPTIONS")[1])) <= set(re.findall(flags, run(wavemeter, "serve", "--help")))


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("che", ["check-config"]),
        ("pm4 e", ["encode"]),
        ("pm4 encode --ph", ["--phase"]),
        ("serve --log.level debug --no-collector.k", ["--no-collector.kepler"]),
        ("stat -- ls --h", []),
    ],
)
def test_bash_completes_commands_and_flags(installed, wavemeter, typed, offered):
    script = '. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _wavemeter; echo "${COMPREPLY[*]}"'
    completion = installed / "prefix/share/bash-completion/completions/wavemeter"
    assert run("bash", "-c", script, "bash", completion, wavemeter, *typed.split()).split() == offered
