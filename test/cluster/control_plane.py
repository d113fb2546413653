"""etcd, the API server, the controller manager and the scheduler, on the host. Emulating them too would be slow."""

import json
import secrets

import yaml
from rig import run, tool, wait_for

NODE = "gpu-node"
# Where the guest finds the API server.
ADDRESS_IN_GUEST = "10.0.2.100"


class ControlPlane:
    def __init__(self, network, folder):
        self._network = network
        self._folder = folder
        self._write_credentials()
        self._start_api_server()
        wait_for("the API server", lambda: self.kubectl("get", "--raw", "/readyz"))
        common = [f"--kubeconfig={folder}/admin.kubeconfig", "--leader-elect=false", "--secure-port=0"]
        network.start(tool("kube-scheduler"), *common)
        network.start(
            tool("kube-controller-manager"),
            *common,
            f"--service-account-private-key-file={folder}/tls.key",
            # A guest that is starved of CPU has not failed.
            "--node-monitor-grace-period=10m",
        )

    def kubectl(self, *arguments, **options):
        return self._client(["kubectl", *arguments], **options)

    def helm(self, *arguments, **options):
        return self._client(["helm", *arguments], **options)

    def shell(self, script, cwd, **variables):
        return self._client(["bash", "-e", "-c", script], variables, cwd=cwd)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "--output=json", *arguments))

    def install_crds(self, folder):
        self.kubectl("apply", "--server-side", f"--filename={folder}")
        wait_for("the CRDs", lambda: self.kubectl("wait", "--for=condition=Established", "crd", "--all"))

    def _client(self, command, variables=(), **options):
        environment = {"KUBECONFIG": self._folder / "admin.kubeconfig", "HOME": self._folder}
        environment["PATH"] = f"{tool('kubectl').parent}:/usr/bin:/bin"
        return run(*self._network.enter, *command, env={**environment, **dict(variables)}, **options)

    def _write_credentials(self):
        folder = self._folder
        run(
            *"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=cluster".split(),
            *["-addext", f"subjectAltName=IP:127.0.0.1,IP:{ADDRESS_IN_GUEST},DNS:wavemeter.monitoring.svc"],
            *["-keyout", folder / "tls.key", "-out", folder / "tls.crt"],
        )
        admin, node = secrets.token_hex(16), secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{admin},admin,1,system:masters\n{node},system:node:{NODE},2,system:nodes\n")
        self._write_kubeconfig("admin", "127.0.0.1", admin)
        self._write_kubeconfig("node", ADDRESS_IN_GUEST, node)
        self._write_kubeconfig("prometheus", ADDRESS_IN_GUEST, admin)

    def _write_kubeconfig(self, name, address, token):
        cluster = {"server": f"https://{address}:6443", "certificate-authority": "tls.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": name}}],
            "current-context": "test",
        }
        path = self._folder / f"{name}.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))

    def _start_api_server(self):
        folder = self._folder
        self._network.start(tool("etcd"), f"--data-dir={folder}/etcd", "--unsafe-no-fsync")
        self._network.start(
            tool("kube-apiserver"),
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            f"--advertise-address={ADDRESS_IN_GUEST}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={folder}/tls.crt",
            f"--tls-private-key-file={folder}/tls.key",
            f"--token-auth-file={folder}/tokens.csv",
            "--authorization-mode=Node,RBAC",
            "--allow-privileged",
            f"--service-account-key-file={folder}/tls.key",
            f"--service-account-signing-key-file={folder}/tls.key",
            "--service-account-issuer=https://cluster.invalid",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
