import json
import os

from .metrics import OPENMETRICS, Metrics, check_with_reference_parser
from .processes import Background, assert_no_findings, children_of
from .waiting import wait_until
from .web import fetch
from .workspace import Workspace, program, run

# The reference parser is slow, so only scrapes up to this size go through it unasked.
LARGEST_CHECKED_SCRAPE = 3000


class Exporter:
    """`wavemeter serve`, as a context manager that ends with stop().

    gpus       boards for wavemeter-emu, such as "rx9070xt,mi210:2". None runs no emulator, on the tree `sysfs`
               (by default an empty one)
    scenario   a dict or YAML text; {} is an idle node, and None the emulator's default tenants
    config     a dict, text or bytes for --config.file
    flags      more arguments for serve
    env        more variables; None removes one
    rocr       "system" (5.2.3), "pinned" (6.3.3) or "unstable" (6.4.3); by default one that sees the boards
    wrapper    words to put in front of `wavemeter`, for a command that executes it
    ready      whether to wait for /readyz
    client     `auth` and `tls` for every request; see fetch()
    workspace  one that the test has already put files into
    quiet      whether to print the log only after a failure; pytest sees to that itself
    """

    def __init__(self, gpus=None, scenario=None, *, config=None, flags=(), env=None, sysfs=None, rocr=None,
                 wrapper=(), ready=True, client=None, workspace=None, quiet=False):
        self._quiet = quiet
        self._own_workspace = workspace is None
        self.workspace = workspace or Workspace()
        self.emulated = gpus is not None
        self.client = client or {}
        self.env = self.workspace.environment(self.emulated, {"WAVEMETER_PATH_SYSFS": sysfs, **(env or {})}
                                              if sysfs else env)
        self.process = None
        self._last_scrape = None
        self._stopped = False
        try:
            prefix = self.workspace.emulator(gpus, scenario, rocr) if self.emulated else []
            config_flags = [] if config is None else ["--config.file", self.write_config(config)]
            self._start([*prefix, *wrapper, program("wavemeter"), "serve", *config_flags, *flags], ready)
        except BaseException:
            self._clean_up()
            raise

    def _start(self, command, ready):
        self.process = Background(command, self.workspace.write("log", ""), self.env)
        self.url = self.wait_for_log(r"listening on (https?://\S+:\d+)\n")[1]
        self.address = self.url.partition("://")[2]
        started = self.process.popen.pid
        self.pid = children_of(started, "wavemeter")[0] if self.emulated else started
        if ready:
            wait_until(lambda: self.get("/readyz").status == 200, "/readyz")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None and not self._stopped:
                self.stop()
        finally:
            self._clean_up(show_log=failure is not None or not self._quiet)

    def _clean_up(self, show_log=True):
        try:
            if self.process:
                self.process.stop()
        finally:
            if self.process and show_log:
                print(f"--- log of wavemeter serve ---\n{self.log[-12000:]}")  # pytest shows it on failure
            if self._own_workspace:
                self.workspace.__exit__()

    def stop(self, status=0, timeout=30.0):
        """Sends SIGTERM unless it has ended. Checks the status, the log and the last scrape."""
        self._stopped = True
        ended_with = self.process.stop(timeout)
        assert_no_findings(self.log)
        assert ended_with == status, f"it ended with status {ended_with}:\n{self.log[-3000:]}"
        if self._last_scrape and len(self._last_scrape) <= LARGEST_CHECKED_SCRAPE:
            assert check_with_reference_parser(self._last_scrape.text) == len(self._last_scrape)

    @property
    def log(self):
        return self.process.log

    def wait_for_log(self, pattern, count=1, timeout=60.0):
        return self.process.wait_for_log(pattern, count, timeout)

    @property
    def sampler_pid(self):
        """None while no sampler runs."""
        return next(iter(children_of(self.pid, "wavemeter-sampler")), None)

    def signal(self, number):
        """To the daemon, not the emulator."""
        os.kill(self.pid, number)

    def write_config(self, config):
        return self.workspace.write("config.yaml", config)

    def get(self, path, headers=None, **options):
        return fetch(self.url + path, headers, **{**self.client, **options})

    def scrape(self, path="/metrics"):
        reply = self.get(path, OPENMETRICS)
        assert reply.status == 200, f"{path} answered {reply.status}: {reply.text}"
        assert reply.text.endswith("# EOF\n")
        self._last_scrape = Metrics(reply.text)
        return self._last_scrape

    def wait_for(self, condition, what=None, timeout=60.0, path="/metrics"):
        """Scrapes until condition(metrics) holds, and returns that scrape."""

        def satisfying():
            metrics = self.scrape(path)
            return metrics if condition(metrics) else None

        try:
            return wait_until(satisfying, what or f"the scrape wanted at line {condition.__code__.co_firstlineno}",
                              timeout, interval=0.2)
        except AssertionError:
            for sample in self._last_scrape.select("wavemeter_collector_info") if self._last_scrape else []:
                print(sample.labels)
            raise

    def emu(self, subcommand, *args):
        """The words of `wavemeter-emu SUBCOMMAND` for this node."""
        return [program("wavemeter-emu"), subcommand, "--state-dir", str(self.workspace.node), *map(str, args)]

    def command(self, *args):
        """The words that run `wavemeter ARGS` on this node, given self.env."""
        return [*(self.emu("join", "--") if self.emulated else []), program("wavemeter"), *map(str, args)]

    def run(self, *args, **options):
        """Runs `wavemeter ARGS` on this node. It must end with `status`: 0 unless given, any for None."""
        return run(self.command(*args), self.env, **options)

    def ctl(self, *verb, **options):
        """Returns the output of `wavemeter-emu ctl VERB`. A dict among the words is passed as YAML."""
        words = [json.dumps(word) if isinstance(word, dict) else word for word in verb]
        return run(self.emu("ctl", *words), self.env, **options).stdout

    def truth(self):
        """What the emulator knows so far or, after stop(), knew at its end."""
        ended = self.process.popen.poll() is not None
        return json.loads((self.workspace.node / "truth.json").read_bytes() if ended else self.ctl("truth"))
