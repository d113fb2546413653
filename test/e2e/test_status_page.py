"""The status page in headless Chromium. Set WAVEMETER_SCREENSHOTS to a directory to keep pictures of it."""

import os
import re
import shutil

import pytest

from billing import joining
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

    def pick(self, device):
        self.driver.execute_script("[...document.links].find(link => link.text === arguments[0]).click()", device)
        self.wait_for("#device .title", re.escape(device))

    def rows(self):
        """The node's table: each device's cells, by their headings."""
        headings, *rows = self.each("#devices tr", "[...node.cells].map(cell => cell.innerText.trim())") or [[]]
        return {row[0]: dict(zip(headings, row)) for row in rows}

    def record(self, selector):
        """From now on, recorded() has each text that the first such element has had, and None if there was none."""
        self.driver.execute_script("""
            const seen = (window.seen ??= {})[arguments[0]] = new Set();
            new MutationObserver(() => seen.add(document.querySelector(arguments[0])?.innerText ?? null))
                .observe(document.body, {subtree: true, childList: true, characterData: true});""", selector)

    def recorded(self, selector):
        return set(self.driver.execute_script("return [...seen[arguments[0]]]", selector))

    def faint_text(self):
        """Visible text below WCAG's 4.5 to 1."""
        return self.driver.execute_script("""
            const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
                .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
                .reduce((sum, value, i) => sum + value * [0.2126, 0.7152, 0.0722][i], 0.05);
            const behind = node => (colour => colour === 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : colour)(
                getComputedStyle(node).backgroundColor);
            return [...document.body.querySelectorAll('*')].filter(node => {
                if (!node.checkVisibility() || ![...node.childNodes].some(child => child.data?.trim())) return false;
                const ratio = luminance(getComputedStyle(node).color) / luminance(behind(node));
                return Math.max(ratio, 1 / ratio) < 4.5;
            }).map(node => node.outerHTML)""")

    def overflows(self):
        return any(self.each("html, .card", "node.scrollWidth > node.clientWidth"))

    def background_in(self, scheme, picture):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        assert self.faint_text() == []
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
    page.wait_for("[data-event=sq_busy_cycles] .cell")  # a map needs two readings
    assert page.each("[data-event=sq_busy_cycles] .cell.absent", "node.title") == [
        f"se={se},sa={sa},wgp={wgp}: fused off" for se, sa, wgp in [(0, 1, 3), (1, 0, 1), (2, 1, 0), (3, 0, 2)]
    ]
    assert len(page.each("[data-event=sq_busy_cycles] .of-se > .unit .of-sa > .unit .cell:not(.absent)")) == 28
    assert len(page.each("[data-event=gl2c_hit] .cell")) == 32

    page.driver.find_element("xpath", "//option[.='sq_waves']").click()
    page.wait_for("[data-event=sq_waves] .caption", r"\b(1\.9\d?|2|2\.0\d)M waves/s")
    assert len(set(page.each("[data-event=sq_waves] .cell", "getComputedStyle(node).backgroundColor"))) > 5

    (busiest,) = page.each("[data-event=sq_waves] .cell.busiest", "node.title")
    (waves,) = [each["counts"] for each in daemon.get("/status.json?events=sq_waves").json()["gpus"][0]["events"]
                if each["name"] == "sq_waves"]
    cell = waves["cells"][waves["values"].index(max(waves["values"]))]
    assert busiest.startswith("se={se},sa={sa},wgp={wgp}:".format(**cell))

    page.driver.find_element("id", "health").click()
    page.driver.refresh()
    page.wait_for("[data-event=sq_waves] .caption")

    # The other panels go on while a figure that changes is selected.
    selected = page.driver.execute_script(
        "getSelection().selectAllChildren(document.querySelector('.facts')); return getSelection().toString()")
    daemon.ctl("add", {"process": MARKUP, "rates": {"sq_waves": 6.0e6}})
    page.wait_for("#devices", re.escape(MARKUP))
    assert "Power" in selected and page.driver.execute_script("return getSelection().toString()") == selected
    page.driver.execute_script("getSelection().removeAllRanges()")
    page.wait_for(".workload", r"(?s)\d+%.*packets", count=2)
    page.wait_for(".workload .uncertain", r"\d+%", count=2)
    page.wait_for(".workload .waiting", "0%", count=2)
    assert sum(int(text.rstrip("%")) for text in page.each(".workload .share") if "%" in text) <= 101
    assert any(MARKUP in name for name in page.each(".workload .name")) and not page.each("img")
    assert page.background_in("dark", "one") < 50 < 200 < page.background_in("light", "one")
    page.resize(380)
    assert not page.overflows()
    page.background_in("light", "narrow")

    fetched = page.driver.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert fetched and all(url.startswith(daemon.url) for url in fetched)
    assert page.driver.get_log("browser") == []
    assert daemon.get("/status.json?events=sq_waves").json()["gpus"][0]["processes"] == []
    page.wait_for("#device", "--collector.processes")

    daemon.run("pause")
    page.wait_for("#device .notice", "(?s)paused.*wavemeter resume")
    daemon.stop()
    page.wait_for("#offline", "does not answer")
    assert page.faint_text() == []


def test_busy_is_a_share_of_time_even_where_the_firmware_says_nothing(page, serve):
    daemon = serve("rx9070xt,mi300x-cpx", {"tenants": [{"pod": "team/server", "gpu": [0, 3], **TENTH_BUSY}]})
    page.open(daemon)
    page.wait_for("td.busy", r"^(8|9|10|11|12)%", count=2)
    page.wait_for("td.busy", r"^0%", count=7)


def test_an_apu_shows_gtt_and_says_that_its_power_includes_the_cpu(page, serve):
    tenants = [{"pod": "team/model", "vram": "4GiB"}]
    page.open(serve("780m,rx9070xt", {"tenants": tenants}, flags=["--no-collector.counters"]))
    page.wait_for("td.address", count=2)
    page.pick("0000:03:00.0")
    page.wait_for(".workload", r"(?s)team/model.*–\s+4\.\d GiB")
    (apu,) = page.each("#device")
    page.pick("0000:07:00.0")
    (discrete,) = page.each("#device")
    assert all(text in apu and text not in discrete for text in ("Power with CPU", "Watts with CPU", "GTT"))


def test_the_node_of_64_partitions_shows_the_sick_and_the_idle_first(page, serve):
    tenants = [{"pod": "team/job", "gpu": [0, 1, 9], "vram": "2GiB"}, {"process": "probe", "gpu": 1}]
    daemon = serve("mi300x-cpx:8", {"tenants": tenants}, flags=["--counters.events=minimal", "--collector.processes"])
    boards = [board["gpu"] for board in daemon.truth()["boards"]]
    busy = [f"{boards[0]}/0", f"{boards[0]}/1", f"{boards[1]}/1"]
    page.open(daemon, width=1920)
    page.wait_for("td.busy", "^(9.|100)%", count=3)
    page.wait_for("#health", "^healthy$")
    page.wait_for("td.state", "idle", count=61)
    rows = page.rows()
    assert len(rows) == 64 and list(rows)[-3:] == busy

    # A partition has its own figures, and those of its board stand once, apart.
    assert list(rows[busy[0]]) == ["GPU", "State", "Busy", "VRAM", "Workloads"]
    assert re.match(r"2\.\d GiB", rows[busy[0]]["VRAM"]) and rows[f"{boards[0]}/2"]["VRAM"] == "–"
    page.wait_for("tr.board", r"(?s)\d+ W.*/ 192\.0 GiB", count=8)
    page.pick(busy[1])
    page.wait_for("tr.process", r"(?s)\d+\s*probe.*\d+%")
    page.wait_for("[data-event=sq_busy_cycles] .cell", count=4)
    assert not re.search("Power|Clock|Hottest|192", page.each(".facts")[0])

    daemon.ctl("fault", "vanish", 7 * 8)
    daemon.ctl("fault", "ecc", 6 * 8)
    daemon.ctl("fault", "sysfs-block", 5 * 8)
    page.wait_for("#problems .notice", rf"(?s){boards[7]}.*has gone.*power cycle")
    page.wait_for("#problems .notice", rf"(?s){boards[6]}.*uncorrectable.*Drain the node")
    page.wait_for("tr.board", rf"(?s){boards[5]}.*health unknown\s+–\s+–\s+–\s+–")
    daemon.ctl("fault", "profiler", 9)
    page.wait_for("#collectors .notice", rf"(?s)counters on {busy[2]}: other_profiler.*wavemeter pause")
    page.wait_for("#health", "2 GPUs sick, .* down")
    rows = page.rows()
    assert [name.partition("/")[0] for name in rows][:9] == [boards[6]] * 8 + [boards[7]]
    assert rows[boards[7]]["State"] == "gone" and "sensors: blocked" in rows[f"{boards[5]}/0"]["State"]
    remedies = page.each(".notice.bad:not(#offline), .notice.warn", "node.querySelector('.remedy')?.innerText")
    assert len(remedies) >= 4 and all(remedies)

    for width in [1920, 380]:
        page.resize(width)
        assert not page.overflows()
        assert all(page.each("td.vram", "node.checkVisibility()")) and page.each(".workload .vram")
        assert page.background_in("dark", f"node-{width}") < page.background_in("light", f"node-{width}")
    assert page.driver.get_log("browser") == []


def test_no_figure_is_false_through_rotation_faults_and_a_restart(page, boot, serve, workspace):
    node = boot("mi300x")
    flags = ["--counters.events=default,compute,flops", "--counters.dimensions=xcc,se"]
    first = serve(flags=flags, **joining(workspace))
    page.open(first)
    assert first.wait_for(lambda m: m.get("amdgpu_idle_power_watts")).value("wavemeter_counters_passes") >= 3
    node.ctl("add", "{pod: team/trainer, watts: 300}")
    watts, active, caption = ".workload .watts", ".workload .active", "[data-event=sq_busy_cycles] .caption"

    def wait_for_figures():
        page.wait_for(watts, r"^(29\d|30\d)$")
        page.wait_for(active, r"^(9\d|100)%$")

    page.wait_for(caption, "busiest")
    page.record(caption)
    wait_for_figures()
    page.record(watts)
    page.record(active)
    node.ctl("fault", "sysfs-block", 0)
    page.wait_for("td.state", "sensors: blocked")
    assert page.each(watts) == ["–"] and page.rows()["0000:03:00.0"]["Power"] == "–"
    node.ctl("clear", "sysfs-block", 0)
    wait_for_figures()
    assert len(page.recorded(caption)) > 0 and None not in page.recorded(caption)

    node.ctl("fault", "hang", 0)
    page.wait_for("#device .notice", "hung")
    node.ctl("clear", "hang", 0)
    page.wait_for(caption)
    first.stop()
    page.wait_for("#offline", "does not answer")
    serve(flags=[*flags, "--web.listen-address", first.address], **joining(workspace))
    page.wait_for("#health", "^(?!unreachable)")
    wait_for_figures()
    for selector, least, most in [(watts, 270, 330), (active, 80, 100)]:
        figures = [int(text.rstrip("%")) for text in page.recorded(selector) - {None, "–"}]
        assert figures and least <= min(figures) and max(figures) <= most, (selector, figures)
