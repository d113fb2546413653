"""wavemeter top, piped and on a terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pytest

from harness import wait_until

HOSTILE = b"\x1b[31m\x07\xff\nx"


def test_piped_it_prints_once_within_80_columns(serve):
    tenants = [{"pod": "team-a/" + "long" * 15, "gpu": 0}, {"process": HOSTILE, "gpu": 1}]
    daemon = serve("rx9070,mi300x", {"tenants": tenants})

    def screen_with_watts():
        text = daemon.run("top", "-d", "0.5").stdout
        return text if re.search(r"^0 +team-a/long\w+~ +100% +\d+% +[1-9]\d* +0\.\d +0% exclusive$", text, re.M) else None

    screen = wait_until(screen_with_watts, "the pod with its share, watts and method")
    assert screen.count("wavemeter top") == 1 and "from the daemon" in screen
    assert max(map(len, screen.splitlines())) <= 80
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", screen)
    assert re.search(r"SE0 \d{4} \d{3}x  SE1 \dx\d\d \d{4}  SE2 \d{4} x\d{3}  SE3 \d\dx\d \d{4}", screen)
    assert len(re.findall(r"X[0-7] \d{4}", screen)) == 8
    pid = next(tenant["pid"] for tenant in daemon.truth()["tenants"] if tenant["device"] == 1)
    assert re.search(rf"^1 +{pid} \\x1b\[31m", screen, re.M)


@pytest.mark.sanitize
def test_it_needs_no_daemon(workspace):
    screen = workspace.run("top", gpus="rx9060xt", scenario={"tenants": [{"pod": "team-a/trainer"}]}).stdout
    assert "no daemon" in screen
    assert re.search(r"^0 +team-a/trainer\S* +100% +\d+% +\d+ ", screen, re.M)


def test_on_a_terminal_it_honours_no_color_and_restores_the_screen(serve):
    daemon = serve("rx9070xt")
    for no_color in ("", "1"):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        mode = termios.tcgetattr(theirs)
        shown = bytearray()

        def has_shown(pattern):
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 65536))
            return re.search(pattern, shown)

        env = {**daemon.env, "TERM": "xterm", "NO_COLOR": no_color}
        with subprocess.Popen(daemon.command("top", "-d", "0.2"), env=env, stdin=theirs, stdout=theirs) as top:
            try:
                wait_until(lambda: has_shown(rb"(?s)SE3.*SE3"), "two heat maps")
                os.write(ours, b"q")
                wait_until(lambda: has_shown(rb"\x1b\[\?1049l"), "the first screen to return")
                assert top.wait(30) == 0
            finally:
                top.kill()
        assert termios.tcgetattr(theirs) == mode
        assert bool(re.search(rb"\x1b\[[\d;]*m", shown)) == (no_color == "")
        os.close(ours)
        os.close(theirs)
