"""A Prometheus in the guest, where it can reach pods. It finds them through the API server."""

import json
import re
import shlex
import urllib.parse

import yaml
from rig import wait_for

ADDRESS = "127.0.0.1:9090"
DISCOVERY = [{"role": "pod", "kubeconfig_file": "/rig/prometheus.kubeconfig"}]


def job_for(pod_monitor):
    """What prometheus-operator makes of a PodMonitor. Note the target labels that it adds before the monitor's own."""
    (endpoint,) = pod_monitor["spec"]["podMetricsEndpoints"]
    selector = pod_monitor["spec"]["selector"]["matchLabels"]
    required = {"pod_label_" + re.sub(r"\W", "_", label): value for label, value in selector.items()}
    required["pod_container_port_name"] = endpoint["port"]
    added = {"namespace": "namespace", "pod": "pod_name", "container": "pod_container_name"}
    relabelings = [
        *({"action": "keep", "sourceLabels": [f"__meta_kubernetes_{k}"], "regex": v} for k, v in required.items()),
        *({"targetLabel": label, "sourceLabels": [f"__meta_kubernetes_{source}"]} for label, source in added.items()),
        *endpoint["relabelings"],
    ]
    return {
        "job_name": "podMonitor/monitoring/wavemeter/0",
        "honor_labels": endpoint["honorLabels"],
        "metrics_path": endpoint["path"],
        "scrape_interval": endpoint["interval"],
        "scrape_timeout": endpoint["scrapeTimeout"],
        "scheme": endpoint["scheme"],
        "tls_config": {"ca_file": "/rig/tls.crt", "server_name": endpoint["tlsConfig"]["serverName"]},
        "relabel_configs": [{key.replace("Label", "_label"): item[key] for key in item} for item in relabelings],
    }


class GuestPrometheus:
    def __init__(self, guest, folder):
        self._guest = guest
        self._config = folder / "prometheus.yaml"
        self._config.write_text("{}")
        flags = f"--config.file=/rig/prometheus.yaml --storage.tsdb.path=/disk/prometheus --web.listen-address={ADDRESS}"
        guest.start("prometheus", f"prometheus {flags} --web.enable-lifecycle")

    def scrape(self, job):
        config = {
            "global": {"scrape_interval": "5s", "scrape_timeout": "5s"},
            "scrape_configs": [{**job, "kubernetes_sd_configs": DISCOVERY}],
        }
        self._config.write_text(yaml.safe_dump(config))
        wait_for("Prometheus", lambda: self._request("/-/ready"))
        self._request("/-/reload", "--post-data=x")

    def query(self, expression, by):
        """The result's values, by the values of the labels in `by`, joined with slashes."""
        reply = json.loads(self._request("/api/v1/query?" + urllib.parse.urlencode({"query": expression})))
        return {
            "/".join(series["metric"].get(label, "") for label in by): float(series["value"][1])
            for series in reply["data"]["result"]
        }

    def _request(self, path, options=""):
        return self._guest.run(f"busybox wget -qO- {options} {shlex.quote(f'http://{ADDRESS}{path}')}")
