# yaml-language-server: $schema=wavemeter.schema.json
#
# Every setting, at its default. Keep the ones you change, and check the result:
#   wavemeter check-config FILE
# A variable beats this file, and a flag beats both. docs/configuration.md has the details.

counters:
  # Events and presets; `wavemeter list` shows them. A set too large for one pass rotates.
  events: [default]
  # Add cu for every TA instance. Series are summed over what is left out.
  dimensions: [xcc, se, sa, wgp, channel]
  window: auto
  # Let go of the GPUs after this long with no tenant, so that they can sleep.
  idle_stop: 5m
  # Or count in turns, and hold nothing in between: {count_for: 10s, rest_for: 50s}
  duty_cycle: never
  # standard or peak pins an RDNA GPU's clocks, so that all its counters count. It slows jobs.
  power_state: unchanged
  # on also calls it on drivers that it may deadlock, as Linux 7.2 to 7.4. off never calls it.
  profiler_ioctl: auto
  # off also counts on an MI300 whose firmware is so old that this may reset it.
  min_firmware: auto
  # Read the select registers back in each window, to notice another profiler.
  read_back: true
  # Add or correct events: [{name: my_event, block: SQ, id: 4, targets: [gfx1201]}]
  custom: []

workloads:
  dimensions: [xcc, se, sa, wgp]
  retain: 10m
  max_workloads: 256
  max_series: 100000

energy:
  idle_watts: auto

jobs:
  retain: 400d

collector:
  counters: true
  ebpf: true
  sensors: true
  podresources: true
  processes: false
  kepler: false
  dme: false

# For /metrics/dme, as they were set for AMD's exporter.
dme:
  prefix: ""
  cluster_name: ""

web:
  # Only this machine can scrape. ":9420" is every address.
  listen_address: ["localhost:9420"]
  # TLS and passwords, in the Prometheus exporter-toolkit format.
  config_file: ""

path:
  sysfs: /sys
  procfs: /proc
  container_logs: /var/log/containers
  kubelet_socket: /var/lib/kubelet/pod-resources/kubelet.sock
  slurm_jobs: /run/wavemeter/slurm
  state: /var/lib/wavemeter
  control_socket: /run/wavemeter/control.sock

control:
  # A group whose members may run top through the daemon, and change nothing. Empty: none.
  group: ""

rocr:
  # Empty: /opt/rocm, else the system's library.
  path: ""

node:
  # Empty: the host name.
  name: ""

ebpf:
  hook: auto

log:
  level: info
