"""The status page in headless Chromium. Set WAVEMETER_SCREENSHOTS to a directory to keep pictures of it."""

import os
import re
import shutil

import pytest

from counting import TENTH_BUSY
from harness import wait_until

webdriver = pytest.importorskip("selenium.webdriver")

MARKUP = "<img src=x>"  # a process's name has at most 15 bytes


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "hide-scrollbars",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 f"user-data-dir={tmp_path_factory.mktemp('profile')}", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(shutil.which("chromedriver")))
    yield driver
    driver.quit()


class Page:
    """The page redraws every second, so each question is one script and no element is kept."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, daemon, width=1280):
        self.driver.get_log("browser")
        self.resize(width)
        self.driver.get(daemon.url)

    def resize(self, width, height=600):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def each(self, selector, expression="node.innerText"):
        return self.driver.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})", selector)

    def wait_for(self, selector, pattern="", count=1):
        wait_until(lambda: sum(bool(re.search(pattern, text)) for text in self.each(selector)) >= count,
                   f"{count} of {selector} with {pattern!r}")

    def overflows(self):
        return self.each("html", "node.scrollWidth > node.clientWidth")[0]

    def background_in(self, scheme, picture):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        if directory := os.environ.get("WAVEMETER_SCREENSHOTS"):
            self.resize(*self.each("body", "[node.scrollWidth, node.scrollHeight]")[0])
            self.driver.save_screenshot(f"{directory}/{picture}-{scheme}.png")
        return int(re.search(r"\d+", self.each("body", "getComputedStyle(node).backgroundColor")[0])[0])


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    chromium.get("about:blank")


@pytest.mark.parametrize(
    ("board", "cells", "absent", "channels"),
    [("rx6900xt", 4, 0, 16), ("rx6800", 3, 1, 16), ("rx7900xtx", 48, 0, 24), ("rx7700xt", 27, 3, 12), ("780m", 6, 0, 4),
     ("strix-halo", 20, 0, 8)],
)
def test_older_radeons_are_drawn_with_their_own_units(page, serve, board, cells, absent, channels):
    page.open(serve(board, {"tenants": [{"pod": "team-a/trainer"}]}))
    page.wait_for("[data-event=gl2c_hit] .caption", r"[1-9]")
    assert len(page.each("[data-event=sq_busy_cycles] .cell:not(.absent)")) == cells
    assert len(page.each("[data-event=sq_busy_cycles] .cell.absent")) == absent
    assert len(page.each("[data-event=gl2c_hit] .cell")) == channels


def test_one_gpu_is_drawn_like_its_chip_and_stays_live(page, serve):
    tenants = [{"pod": "team-a/trainer", "rates": {"sq_waves": 2.0e6}}]
    daemon = serve("rx9070", {"tenants": tenants})
    page.open(daemon)
    page.wait_for(".workload", r"(?s)team-a/trainer.*100%.*exclusive")
    assert page.each("[data-event=sq_busy_cycles] .cell.absent", "node.title") == [
        f"se={se},sa={sa},wgp={wgp}: fused off" for se, sa, wgp in [(0, 1, 3), (1, 0, 1), (2, 1, 0), (3, 0, 2)]
    ]
    assert len(page.each("[data-event=sq_busy_cycles] .of-se > .unit .of-sa > .unit .cell:not(.absent)")) == 28
    assert len(page.each("[data-event=gl2c_hit] .cell")) == 32

    page.driver.find_element("xpath", "//option[.='sq_waves']").click()
    page.wait_for("[data-event=sq_waves] .caption", r"\b(1\.9\d?|2|2\.0\d)M waves/s")
    assert len(set(page.each("[data-event=sq_waves] .cell", "getComputedStyle(node).backgroundColor"))) > 5

    daemon.ctl("add", {"process": MARKUP, "rates": {"sq_waves": 6.0e6}})
    page.wait_for(".workload", r"(?s)\d+%.*estimated", count=2)
    assert any(MARKUP in name for name in page.each(".workload .name")) and not page.each("img")
    assert page.background_in("dark", "one") < 50 < 200 < page.background_in("light", "one")
    page.resize(380)
    assert not page.overflows()
    page.background_in("light", "narrow")

    fetched = page.driver.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert fetched and all(url.startswith(daemon.url) for url in fetched)
    assert page.driver.get_log("browser") == []
    assert daemon.get("/status.json?events=sq_waves").json()["gpus"][0]["processes"] == []

    daemon.run("pause")
    page.wait_for(".gpu .notice", "paused.*wavemeter resume")
    daemon.stop()
    page.wait_for("#offline", "does not answer")


def test_busy_is_a_share_of_time_even_where_the_firmware_says_nothing(page, serve):
    daemon = serve("rx9070xt,mi300x-cpx", {"tenants": [{"pod": "team/server", "gpu": [0, 3], **TENTH_BUSY}]})
    page.open(daemon)
    page.wait_for(".facts", r"Busy\s+(8|9|10|11|12)%", count=2)
    page.wait_for(".facts", r"Busy\s+0%", count=7)


def test_an_apu_shows_gtt_and_says_that_its_power_includes_the_cpu(page, serve):
    tenants = [{"pod": "team/model", "vram": "4GiB"}]
    page.open(serve("780m,rx9070xt", {"tenants": tenants}, flags=["--no-collector.counters"]))
    page.wait_for(".workload", r"(?s)team/model.*–\s+4\.\d GiB")
    apu, discrete = page.each(".gpu", "node.textContent")
    assert all(text in apu and text not in discrete for text in ("Power with CPU", "Watts with CPU", "GTT"))


def test_eight_gpus_and_a_collector_with_its_remedy(page, serve):
    daemon = serve("mi300x:8")
    page.open(daemon, width=1920)
    page.wait_for("[data-event=sq_busy_cycles] .of-xcc > .unit", count=64)
    assert len(page.each("[data-event=sq_busy_cycles] .cell")) == 8 * 8 * 4
    page.wait_for("[data-event=gl2c_hit]", count=8)
    assert len(page.each("[data-event=gl2c_hit] .cell")) == 8 * 8 * 16
    assert not page.overflows()

    daemon.ctl("fault", "profiler", 2)
    page.wait_for("#states tr", r"(?s)counters.*0000:0b:00\.0.*other_profiler.*wavemeter pause")
    page.wait_for("#health", "down")
    page.wait_for(".working", "counters × 7")
    assert page.background_in("dark", "eight") < page.background_in("light", "eight")
    assert page.driver.get_log("browser") == []
