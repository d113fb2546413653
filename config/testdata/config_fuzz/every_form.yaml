x-base: &base
  dimensions: &levels [se, sa]
counters:
  <<: [*base]
  events: SQ_WAVES, mine, memory
  window: 1.5s
  idle-stop: off
  duty_cycle: {count_for: 10s, rest_for: 1m30s}
  power_state: peak
  custom:
    - {name: mine, block: sq, id: 0x10, targets: [gfx1201]}
workloads: {dimensions: *levels, retain: 0, max_workloads: "5", max_series: 1e5}
energy:
  idle_watts: 41.5  # measured
collector: {kepler: yes}
web:
  listen_address:
  - "[::1]:9420"
path: {sysfs: '/host/sys'}
node:
  name: |
    two
    lines
log: {level: !!str debug}
