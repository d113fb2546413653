# docs/kubernetes.md explains the choices behind these defaults.

image:
  # Build the Dockerfile and push it where your nodes can pull it.
  repository: wavemeter
  # Empty: the chart's appVersion, followed by -demo when demo.enabled is set.
  tag: ""
  # Such as sha256:...; it wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""

# The exporter's configuration file (docs/configuration.md). A change restarts the pods.
config: {}
#  counters:
#    events: [default, memory]
#  workloads:
#    dimensions: []

collectors:
  counters: true
  ebpf: true
  sensors: true
  podresources: true
  processes: false
  # Also makes the monitors scrape /metrics/kepler.
  kepler: false
  # Also makes them scrape /metrics/dme. config.dme sets its prefix and cluster_name.
  dme: false

logLevel: info
port: 9420

# Runs the exporter on emulated GPUs, on any Linux node. Needs the Dockerfile's demo target.
demo:
  enabled: false
  gpus: rx9070xt,mi300x
  # A scenario (docs/emulator.md). Empty: a few made-up pods keep every GPU busy.
  scenario: {}

# Where the node keeps things.
host:
  kubeletDir: /var/lib/kubelet
  containerLogsDir: /var/log/containers
  # Job records, and the totals that go from one pod to the next. It stays when the release is uninstalled.
  stateDir: /var/lib/wavemeter
  # A ROCm tree, such as /opt/rocm, whose ROCr is used instead of the image's. gfx950 needs 6.4 or later.
  rocmDir: ""

# Listing devices here drops `privileged`. The nodes must run NRI's device injector.
nri:
  devices: []
  #  - {path: /dev/kfd, major: 235, minor: 0}
  #  - {path: /dev/dri/renderD128, major: 226, minor: 128}
  capabilities: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH]

# Lets the pods use the privileged SCC, and platform monitoring find them. auto: where the cluster has SCCs.
openshift: auto

tls:
  # A Secret with tls.crt and tls.key. Setting it turns HTTPS on.
  secretName: ""
  # Accept only clients with a certificate signed by the Secret's ca.crt.
  requireClientCertificate: false

# No memory limit: ROCr's buffers for eight GPUs reach gigabytes, and a kernel may charge them to this pod.
# No CPU limit: a throttled exporter misses windows.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

priorityClassName: system-node-critical

# A node is chosen if one of these labels is "true". Ignored in a demo, or when nodeSelector or affinity is set.
gpuNodeLabels:
  # From AMD's GPU Operator.
  - feature.node.kubernetes.io/amd-gpu
  - feature.node.kubernetes.io/amd-vgpu
  # From Node Feature Discovery alone: AMD's VGA, display and accelerator devices.
  - feature.node.kubernetes.io/pci-0300_1002.present
  - feature.node.kubernetes.io/pci-0380_1002.present
  - feature.node.kubernetes.io/pci-1200_1002.present
nodeSelector: {}
affinity: {}

# Never tolerate everything. The taints amd-gpu-driver-upgrade and amd-dcm must keep this pod off a node
# while its driver is replaced or its GPUs are repartitioned.
tolerations:
  - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
  - {key: amd-gpu-unhealthy, operator: Exists, effect: NoSchedule}

# There is no surge: two exporters on one node would program the same counters.
maxUnavailable: 10%

probes:
  startup: {periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 90}
  liveness: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 3}
  readiness: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}

podAnnotations: {}
podLabels: {}
# A program to start the exporter with. It gets `wavemeter serve ...` as its arguments.
launcher: []
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# A scrape names tenants, so only these may reach the port. Nothing else may come in, and nothing may go out.
networkPolicy:
  # false admits every client.
  enabled: true
  # Their pods may scrape, and those of the release's namespace.
  namespaces:
    - monitoring
    - prometheus
    - observability
    - kube-prometheus-stack
    - openshift-monitoring
    - openshift-user-workload-monitoring
    - cattle-monitoring-system
    - gmp-system
    - gke-gmp-system
  # NetworkPolicy peers. If any is given, only they may scrape, in place of all the namespaces above.
  from: []

# Enable one of the two. Each needs prometheus-operator.
serviceMonitor:
  enabled: false
podMonitor:
  enabled: false

# How either monitor scrapes.
monitor:
  # Labels that your Prometheus selects monitors by, such as release: kube-prometheus-stack.
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
  # Applied after the chart's own.
  relabelings: []
  metricRelabelings: []
  # With tls.secretName. Empty: trust that Secret's ca.crt, and expect the name FULLNAME.NAMESPACE.svc.
  tlsConfig: {}

prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  disabledAlerts: []
  # Where you publish docs/runbook.md. Each alert then links to its entry.
  runbookUrl: ""

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  # Empty: the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
