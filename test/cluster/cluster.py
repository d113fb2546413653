"""A one-node cluster with an emulated RX 9070 XT, which outlives any exporter as a real GPU would."""

import json

import images
import yaml
from control_plane import NODE, ControlPlane
from guest_node import GuestNode
from guest_prometheus import GuestPrometheus
from rig import CHART, wait_for

GPU = "0000:03:00.0"
EMULATOR = "/run/emulator"
EMULATOR_VOLUME = {"name": "emulator", "hostPath": {"path": EMULATOR, "type": "DirectoryOrCreate"}}
EMULATOR_MOUNT = {"name": "emulator", "mountPath": EMULATOR}


class Cluster:
    def __init__(self, network, folder, image):
        self.folder = folder
        self.image = image
        archives = {image: folder / "wavemeter.tar", images.build_pause(folder): folder / "pause.tar"}
        for name, path in archives.items():
            images.save(name, path)
        self.api = ControlPlane(network, folder)
        self.guest = GuestNode(network, folder, archives.values())
        self.guest.start("device-plugin", f"/usr/bin/python3 /rig/node/device_plugin.py {GPU}")
        self.prometheus = GuestPrometheus(self.guest, folder)
        wait_for("a GPU", lambda: self.api.get("node", NODE)["status"]["allocatable"].get("amd.com/gpu") == "1")
        self.api.kubectl("create", "namespace", "monitoring")

    def start_pod(self, name, arguments, host_pid=False, **container):
        """Runs wavemeter-emu in the pod NAMESPACE/NAME."""
        namespace, _, name = name.partition("/")
        self.api.kubectl("create", "namespace", namespace)
        container |= {"name": "main", "image": self.image, "command": ["wavemeter-emu", *arguments.split()]}
        spec = {
            "automountServiceAccountToken": False,
            "terminationGracePeriodSeconds": 1,
            "hostPID": host_pid,
            "volumes": [EMULATOR_VOLUME],
            "containers": [{**container, "volumeMounts": [EMULATOR_MOUNT]}],
        }
        pod = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
        wait_for("a service account", lambda: self.api.kubectl("create", "-n", namespace, "-f", "-", input=pod))

    def install(self, values):
        """Installs or upgrades the chart, and returns once its new pod is ready."""
        repository, _, tag = self.image.partition(":")
        values = {"image": {"repository": repository, "tag": tag, "pullPolicy": "Never"}, **values}
        self.api.helm("upgrade", "--install", "wavemeter", CHART, "-n", "monitoring", "-f", "-", input=yaml.dump(values))
        self.api.kubectl("rollout", "status", "-n", "monitoring", "daemonset/wavemeter", "--timeout=5m")

    def uninstall(self):
        self.api.helm("uninstall", "wavemeter", "-n", "monitoring")
        wait_for("the pod to go", lambda: not self.api.get("pods", "-n", "monitoring")["items"])

    def bpf_objects(self):
        """The kernel's programs, maps and links, apart from the device filters of systemd and runc."""
        listings = {kind: json.loads(self.guest.run(f"bpftool --json {kind} list")) for kind in ["prog", "map", "link"]}
        return [
            f"{kind} {item['type']} {item.get('name', '')}"
            for kind, items in listings.items()
            for item in items
            if not item["type"].startswith("cgroup") and not item.get("name", "").startswith(("pid_iter", "libbpf_"))
        ]

    def save_logs(self):
        (self.folder / "logs/events.log").write_text(self.api.kubectl("get", "events", "--all-namespaces"))
        self.guest.run("cp -r /var/log/pods /rig/logs/")

    def start_emulator(self):
        arguments = f"--gpus rx9070xt --scenario /dev/null --state-dir {EMULATOR} -- sleep infinity"
        self.start_pod("hardware/emulator", arguments, host_pid=True, securityContext={"privileged": True})
        wait_for("the emulator", lambda: self.guest.run(f"ls {EMULATOR}/sysfs/class/kfd"))
