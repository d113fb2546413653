# Joins Kepler's CPU series with the GPU series of /metrics/kepler. docs/energy.md explains the set-up.
groups:
  - name: wavemeter-kepler
    rules:
      # Kepler's zones overlap, and without RAPL its zone "ppt" can be an AMD GPU's own sensor.
      - record: pod:cpu_watts:rate5m
        expr: |-
          sum by (node_name, pod_namespace, pod_name, pod_id) (
            rate(kepler_pod_cpu_joules_total{zone="package", state="running"}[5m]))
      - record: pod:gpu_watts:rate5m
        expr: |-
          sum by (node_name, pod_namespace, pod_name, pod_id) (rate(kepler_pod_gpu_joules_total{state="running"}[5m]))
      - record: pod:watts:rate5m
        expr: (pod:cpu_watts:rate5m + pod:gpu_watts:rate5m) or pod:cpu_watts:rate5m or pod:gpu_watts:rate5m
      - record: namespace:watts:rate5m
        expr: sum by (pod_namespace) (pod:watts:rate5m)
      # The pod families have no vendor label, so two sources for one GPU double every sum.
      - alert: WavemeterKeplerDoubleCounting
        expr: count by (node_name) (group by (node_name, job) (kepler_node_gpu_info{vendor="amd"})) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs report the AMD GPUs of {{ $labels.node_name }}, so its pods' GPU energy is counted more than once."
