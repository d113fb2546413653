import contextlib
import os
import urllib.parse
from pathlib import Path

from .metrics import Sample
from .processes import Background, descriptors_of
from .waiting import wait_until
from .web import fetch
from .workspace import Workspace


def listening_port(pid):
    """Prometheus logs the address that it was given, which ends in :0."""
    sockets = set(descriptors_of(pid))
    for row in map(str.split, Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]):
        if row[3] == "0A" and f"socket:[{row[9]}]" in sockets:
            return int(row[1].partition(":")[2], 16)
    return None


class Prometheus:
    """Debian's Prometheus on loopback, as a context manager. It begins to scrape about 5 s after it starts.

    exporters   scraped by the job "wavemeter"
    job         more keys for that job, such as honor_labels or tls_config
    jobs        more scrape configs, whole
    rule_files  evaluated every `interval`
    """

    def __init__(self, *exporters, interval="1s", job=None, jobs=(), rule_files=()):
        self._cleanup = contextlib.ExitStack()
        self.workspace = self._cleanup.enter_context(Workspace())
        main_job = {"job_name": "wavemeter", "static_configs": [{"targets": [e.address for e in exporters]}]}
        config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": list(map(os.fspath, rule_files)),
            "scrape_configs": [*([{**main_job, **(job or {})}] if exporters else []), *jobs],
        }
        try:
            self._start(self.workspace.write("prometheus.yaml", config))
        except BaseException:
            self._cleanup.close()
            raise

    def _start(self, config_file):
        data = self.workspace.path / "data"
        command = ["prometheus", f"--config.file={config_file}", f"--storage.tsdb.path={data}"]
        self.process = Background([*command, "--web.listen-address=127.0.0.1:0"], self.workspace.path / "log")
        self._cleanup.callback(self.process.stop)
        self.process.wait_for_log("Server is ready to receive web requests")
        self.url = f"http://127.0.0.1:{wait_until(lambda: listening_port(self.process.popen.pid), 'its port')}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def api(self, endpoint, **parameters):
        """The data of /api/v1/ENDPOINT, such as "targets", "rules" or "query_range"."""
        reply = fetch(f"{self.url}/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}")
        assert reply.status == 200, f"{parameters}: {reply.text}"
        return reply.json()["data"]

    def query(self, expression, **parameters):
        """An instant query's result, as Samples."""
        data = self.api("query", query=expression, **parameters)
        series = [{"metric": {}, "value": data["result"]}] if data["resultType"] == "scalar" else data["result"]
        return [Sample(s["metric"].pop("__name__", ""), s["metric"], float(s["value"][1])) for s in series]

    def wait_for(self, expression, timeout=90.0):
        """The query's first result that is not empty."""
        return wait_until(lambda: self.query(expression), expression, timeout, interval=0.25)
