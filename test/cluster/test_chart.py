"""What the chart renders, judged by Helm, a real API server, promtool and the exporter itself."""

import json
import re

import examples
import pytest
import yaml
from control_plane import ControlPlane
from harness import ROOT, Workspace, shared
from rig import CHART, PrivateNetwork, render, run, tool, wait_for

EVERYTHING = {
    "config": {"counters": {"events": ["default", "memory"]}, "workloads": {"dimensions": [], "max_series": 2000000}},
    "collectors": {"kepler": True, "dme": True, "processes": True},
    "host": {"rocmDir": "/opt/rocm", "kubeletDir": "/var/snap/microk8s/common/var/lib/kubelet/"},
    "tls": {"secretName": "tls", "requireClientCertificate": True},
    "networkPolicy": {"enabled": True, "from": [{"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}]},
    "serviceMonitor": {"enabled": True},
    "monitor": {"labels": {"release": "x"}, "metricRelabelings": [{"action": "labeldrop", "regex": "pod_uid"}]},
    "prometheusRule": {"enabled": True, "alertLabels": {"team": "gpu"}, "runbookUrl": "https://example.org/runbook"},
    "dashboards": {"enabled": True, "annotations": {"grafana_folder": "GPUs"}},
}
NRI = {"nri": {"devices": [{"path": "/dev/kfd", "major": 235, "minor": 0}]}}
VARIANTS = {
    "default": {},
    "everything": EVERYTHING,
    "pod monitor": {"podMonitor": {"enabled": True}, "tls": {"secretName": "tls"}, "nodeSelector": {"gpu": "amd"}},
    "demo": {"demo": {"enabled": True, "scenario": {"tenants": [{"pod": "a/b", "gpu": 0}]}}},
    "nri": NRI,
    "openshift": {"openshift": True, "podMonitor": {"enabled": True}},
}


def pod_of(values):
    return render(values)["DaemonSet"][0]["spec"]["template"]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    crds = shared("crds")
    folder = tmp_path_factory.mktemp("api")
    with PrivateNetwork(folder) as network:
        control_plane = ControlPlane(network, folder)
        control_plane.install_crds(crds)
        control_plane.kubectl("create", "namespace", "monitoring")
        yield control_plane


def validate(api, objects):
    manifest = yaml.safe_dump_all(item for items in objects.values() for item in items)
    return api.kubectl("create", "--dry-run=server", "--validate=strict", "--filename=-", input=manifest)


def test_helm_lint_is_content():
    run(tool("helm"), "lint", "--strict", CHART)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_api_server_accepts_every_object(api, variant):
    objects = render(VARIANTS[variant])
    assert validate(api, objects).count("created") == sum(map(len, objects.values()))


def test_the_documented_install_works(api):
    api.shell(examples.script("docs/kubernetes.md", "install"), cwd=ROOT, REGISTRY="localhost")
    found = api.get("daemonset,podmonitor,prometheusrule", "-n", "wavemeter")["items"]
    assert [item["kind"] for item in found] == ["DaemonSet", "PodMonitor", "PrometheusRule"]


def test_the_api_server_would_notice_a_misspelt_key(api):
    objects = render(EVERYTHING)
    assert {"ServiceMonitor", "PrometheusRule", "NetworkPolicy"} <= objects.keys()
    objects["ServiceMonitor"][0]["spec"]["endpoints"][0]["honourLabels"] = True
    with pytest.raises(AssertionError, match="honourLabels"):
        validate(api, objects)


@pytest.mark.parametrize(
    "values, message",
    [
        ({"podMonitr": {"enabled": True}}, "podMonitr"),
        ({"monitor": {"interval": "30"}}, "interval"),
        ({"networkPolicy": {"namespaces": ["*"]}}, "namespaces"),
        ({"resources": {"limits": {"amd.com/gpu": 1}}}, "amd.com/gpu"),
        ({"podMonitor": {"enabled": True}, "serviceMonitor": {"enabled": True}}, "counted twice"),
        ({"tls": {"requireClientCertificate": True}}, "needs tls.secretName"),
        ({"prometheusRule": {"enabled": True, "disabledAlerts": ["Nonesuch"]}}, "no alert is called Nonesuch"),
    ],
)
def test_bad_values_are_refused(values, message):
    with pytest.raises(AssertionError, match=message):
        render(values)


def test_the_pod_takes_no_gpu_and_no_api_permission_and_writes_two_folders():
    objects = render(EVERYTHING)
    pod = objects["DaemonSet"][0]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert not [kind for kind in objects if "Role" in kind]
    assert pod["automountServiceAccountToken"] is False
    assert container["resources"] == {"requests": {"cpu": "50m", "memory": "128Mi"}}
    assert container["securityContext"]["readOnlyRootFilesystem"]
    written = [mount["mountPath"] for mount in container["volumeMounts"] if not mount["readOnly"]]
    assert written == ["/var/lib/wavemeter", "/run/wavemeter"]


@pytest.mark.parametrize("values", [{}, NRI])
def test_the_gpu_operator_can_evict_the_pod_and_keep_it_away(values):
    pod = pod_of(values)["spec"]
    assert any(mount["mountPath"].startswith("/dev/dri") for mount in pod["containers"][0]["volumeMounts"])
    assert {toleration.get("key") for toleration in pod["tolerations"]} == {"amd.com/gpu", "amd-gpu-unhealthy"}


def test_the_notes_warn_of_a_toleration_that_would_block_a_driver_upgrade(api):
    def notes(*flags):
        return api.helm("install", "notes", CHART, "-n", "monitoring", "--dry-run=client", *flags).partition("NOTES:")[2]

    assert "cannot be unloaded" in notes("--set=tolerations[0].operator=Exists")
    assert "cannot be unloaded" not in notes()
    assert "openshift.io/cluster-monitoring=true" in notes("--set=openshift=true")


def test_on_openshift_the_pod_may_use_the_scc_and_platform_monitoring_may_find_it(api):
    values, has_sccs = {"serviceMonitor": {"enabled": True}}, ["--api-versions=security.openshift.io/v1"]
    assert "Role" not in render({**values, "openshift": False}, flags=has_sccs)
    objects = render(values, flags=has_sccs)
    api.kubectl("apply", "--filename=-", input=yaml.safe_dump_all(objects["Role"] + objects["RoleBinding"]))

    def may(account, verb, resource, namespace="monitoring", **more):
        attributes = {"namespace": namespace, "verb": verb, "resource": resource, **more}
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
                  "spec": {"user": f"system:serviceaccount:{account}", "resourceAttributes": attributes}}
        answer = api.kubectl("create", "--filename=-", "--output=json", input=json.dumps(review))
        return json.loads(answer)["status"]["allowed"]

    pod = objects["DaemonSet"][0]["spec"]["template"]
    own, prometheus = f"monitoring:{pod['spec']['serviceAccountName']}", "openshift-monitoring:prometheus-k8s"
    scc = {"group": "security.openshift.io", "name": pod["metadata"]["annotations"]["openshift.io/required-scc"]}
    wait_for("the roles", lambda: may(own, "use", "securitycontextconstraints", **scc) and may(prometheus, "watch", "pods"))
    assert may(prometheus, "list", "endpoints") and not may(prometheus, "list", "pods", namespace="default")
    assert not may("monitoring:default", "use", "securitycontextconstraints", **scc) and not may(own, "list", "pods")


def test_each_view_is_scraped_as_a_job_of_its_own():
    endpoints = render(EVERYTHING)["ServiceMonitor"][0]["spec"]["endpoints"]
    assert {each["path"]: each["relabelings"][-1]["replacement"] for each in endpoints if each["honorLabels"]} == {
        "/metrics": "wavemeter", "/metrics/dme": "wavemeter-dme", "/metrics/kepler": "wavemeter-kepler"}


def test_nri_replaces_privileged():
    pod = pod_of(NRI)
    context = pod["spec"]["containers"][0]["securityContext"]
    assert "privileged" not in context and context["capabilities"]["drop"] == ["ALL"]
    injected = yaml.safe_load(pod["metadata"]["annotations"]["devices.nri.io/container.wavemeter"])
    assert injected == [{"path": "/dev/kfd", "type": "c", "major": 235, "minor": 0}]


def test_gpu_labels_choose_nodes_unless_something_else_does():
    assert "amd-gpu" in json.dumps(pod_of({})["spec"]["affinity"])
    assert "affinity" not in pod_of(VARIANTS["pod monitor"])["spec"]
    assert "affinity" not in pod_of(VARIANTS["demo"])["spec"]


def peers_of(policy_values):
    (policy,) = render({"networkPolicy": policy_values}, namespace="gpus")["NetworkPolicy"]
    (rule,) = policy["spec"]["ingress"]
    assert rule["ports"] == [{"port": 9420, "protocol": "TCP"}]
    return rule["from"]


@pytest.mark.parametrize(
    "values, admitted",
    [
        ({}, {"gpus", "monitoring", "openshift-monitoring"}),
        ({"enabled": True, "from": []}, {"gpus", "monitoring", "openshift-monitoring"}),
        ({"namespaces": ["metrics"]}, {"gpus", "metrics"}),
        ({"namespaces": []}, {"gpus"}),
        ({"namespaces": None, "from": None}, {"gpus"}),
    ],
)
def test_the_policy_admits_only_the_named_namespaces(api, values, admitted):
    ((requirement,),) = [peer["namespaceSelector"]["matchExpressions"] for peer in peers_of(values)]
    selector = f"{requirement['key']} {requirement['operator'].lower()} ({','.join(requirement['values'])})"
    names = ["gpus", "metrics", "openshift-monitoring", "team-a"]
    namespaces = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in names]
    api.kubectl("apply", "--filename=-", input=yaml.safe_dump_all(namespaces))
    assert {item["metadata"]["name"] for item in api.get("namespaces", "--selector", selector)["items"]} == admitted


def test_peers_replace_the_namespaces_and_only_the_switch_admits_everyone():
    peers = [{"ipBlock": {"cidr": "192.0.2.0/24"}}]
    assert peers_of({"from": peers}) == peers
    assert "NetworkPolicy" not in render({"networkPolicy": {"enabled": False}})


@pytest.mark.parametrize(
    "setting, advice",
    [
        ("namespaces={metrics}", r"monitoring, metrics\n.*--set 'networkPolicy.namespaces="),
        ("from[0].ipBlock.cidr=192.0.2.0/24", "only the peers in networkPolicy.from"),
        ("enabled=false", "any pod can reach the exporter"),
    ],
)
def test_the_notes_say_who_may_scrape(api, setting, advice):
    output = api.helm("install", "notes", CHART, "-n", "monitoring", "--dry-run=client", f"--set=networkPolicy.{setting}")
    assert re.search(advice, output.partition("NOTES:")[2])


def test_the_pod_listens_where_its_probes_knock_whatever_the_file_says():
    objects = render({"port": 9999, "config": {"web": {"listen_address": "localhost:9420"}}})
    (container,) = objects["DaemonSet"][0]["spec"]["template"]["spec"]["containers"]
    with Workspace() as workspace:
        config = workspace.write("config.yaml", objects["ConfigMap"][0]["data"]["config.yaml"])
        flags = [flag for flag in container["args"][1:] if "config.file" not in flag]
        settings = workspace.run("check-config", config, *flags).stdout
    assert re.search(r'listen_address: \["?:9999"?\]', settings)
    assert container["ports"] == [{"name": container["readinessProbe"]["httpGet"]["port"], "containerPort": 9999}]


def test_a_new_configuration_restarts_the_pods():
    changed = pod_of({"config": {"workloads": {"retain": "1m"}}})
    assert changed["metadata"]["annotations"] != pod_of({})["metadata"]["annotations"]


@pytest.mark.parametrize("variant", ["default", "everything"])
def test_the_exporter_accepts_its_configuration_and_flags(variant):
    objects = render(VARIANTS[variant])
    _, *flags = objects["DaemonSet"][0]["spec"]["template"]["spec"]["containers"][0]["args"]
    with Workspace() as workspace:
        workspace.write("config.yaml", objects["ConfigMap"][0]["data"]["config.yaml"])
        flags = [flag.replace("/etc/wavemeter", str(workspace.path)) for flag in flags if "web.config" not in flag]
        assert "wavemeter_collector_up" in workspace.run("dump", *flags).stdout


def test_the_rule_resource_holds_the_rule_files(tmp_path):
    in_files = [
        rule.get("alert") or rule["record"]
        for path in sorted(CHART.glob("rules/*.yaml"))
        for group in yaml.safe_load(path.read_text())["groups"]
        for rule in group["rules"]
    ]
    values = {**EVERYTHING, "prometheusRule": {**EVERYTHING["prometheusRule"], "disabledAlerts": ["AmdGpuVramFull"]}}
    spec = render(values)["PrometheusRule"][0]["spec"]
    rules = [rule for group in spec["groups"] for rule in group["rules"]]
    in_files.remove("AmdGpuVramFull")
    assert [rule.get("alert") or rule["record"] for rule in rules] == in_files
    for alert in (rule for rule in rules if "alert" in rule):
        assert alert["labels"]["team"] == "gpu" and "severity" in alert["labels"]
        assert alert["annotations"]["runbook_url"] == f"https://example.org/runbook#{alert['alert'].lower()}"
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(spec))
    run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_each_dashboard_arrives_whole_in_a_config_map():
    maps = [item for item in render(EVERYTHING)["ConfigMap"] if "grafana_dashboard" in item["metadata"]["labels"]]
    shipped = [json.loads(text) for item in maps for text in item["data"].values()]
    assert len(shipped) == 4
    assert shipped == [json.loads(path.read_text()) for path in sorted(CHART.glob("dashboards/*.json"))]


def test_the_chart_has_the_version_of_the_project():
    version = re.search(r"project\(wavemeter VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert pod_of({})["spec"]["containers"][0]["image"] == f"wavemeter:{version}"
    assert pod_of(VARIANTS["demo"])["spec"]["containers"][0]["image"] == f"wavemeter:{version}-demo"
