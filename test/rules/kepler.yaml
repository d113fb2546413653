# The series of job="kepler" have the labels in Kepler's metric reference, docs/user/metrics.md as of 13944a69.
rule_files: [../../charts/wavemeter/rules/kepler.yaml]
tests:
  - name: CPU-only, GPU-only and mixed pods each get their watts once
    interval: 1m
    input_series:
      - series: kepler_pod_cpu_joules_total{job="kepler", instance="10.0.0.1:28282", node_name="n", pod_namespace="a", pod_name="web", pod_id="1", state="running", zone="package"}
        values: 6000+600x10
      - series: kepler_pod_cpu_joules_total{job="kepler", instance="10.0.0.1:28282", node_name="n", pod_namespace="a", pod_name="mixed", pod_id="2", state="running", zone="package"}
        values: 18000+1800x10
      # A part of the package, and the GPU's own sensor under a CPU's name.
      - series: kepler_pod_cpu_joules_total{job="kepler", instance="10.0.0.1:28282", node_name="n", pod_namespace="a", pod_name="mixed", pod_id="2", state="running", zone="core"}
        values: 12000+1200x10
      - series: kepler_pod_cpu_joules_total{job="kepler", instance="10.0.0.1:28282", node_name="n", pod_namespace="a", pod_name="mixed", pod_id="2", state="running", zone="ppt"}
        values: 90000+9000x10
      # An earlier pod of the same name, whose lifetime total Kepler repeats.
      - series: kepler_pod_cpu_joules_total{job="kepler", instance="10.0.0.1:28282", node_name="n", pod_namespace="a", pod_name="mixed", pod_id="0", state="terminated", zone="package"}
        values: _x7 50000 50000 stale
      - series: kepler_pod_gpu_joules_total{job="wavemeter-kepler", instance="n", node="n", node_name="n", pod_namespace="a", pod_name="mixed", pod_id="2", state="running"}
        values: 120000+12000x10
      - series: kepler_pod_gpu_joules_total{job="wavemeter-kepler", instance="n", node="n", node_name="n", pod_namespace="b", pod_name="trainer", pod_id="3", state="running"}
        values: 30000+3000x10
    promql_expr_test:
      - expr: round(pod:watts:rate5m, 0.5)
        eval_time: 10m
        exp_samples:
          - {labels: '{node_name="n", pod_namespace="a", pod_name="web", pod_id="1"}', value: 10}
          - {labels: '{node_name="n", pod_namespace="a", pod_name="mixed", pod_id="2"}', value: 230}
          - {labels: '{node_name="n", pod_namespace="b", pod_name="trainer", pod_id="3"}', value: 50}
      - expr: round(namespace:watts:rate5m, 0.5)
        eval_time: 10m
        exp_samples:
          - {labels: '{pod_namespace="a"}', value: 240}
          - {labels: '{pod_namespace="b"}', value: 50}

  - name: a job that ends before its first scrape is billed by its final value
    interval: 30s
    input_series:
      - series: kepler_pod_gpu_joules_total{node_name="n", pod_namespace="a", pod_name="short", pod_id="4", state="running"}
        values: _x10 5000x20 stale
    promql_expr_test:
      - expr: sum by (pod_namespace) (increase(kepler_pod_gpu_joules_total[1d]))
        eval_time: 30m
        exp_samples: [{labels: '{pod_namespace="a"}', value: 0}]
      - expr: sum by (pod_namespace) (max_over_time(kepler_pod_gpu_joules_total[1d]))
        eval_time: 30m
        exp_samples: [{labels: '{pod_namespace="a"}', value: 5000}]

  - name: only a second source for AMD GPUs is double counting
    interval: 1m
    input_series:
      - {series: 'kepler_node_gpu_info{job="wavemeter-kepler", node_name="twice", gpu="0", gpu_uuid="a", gpu_name="MI210", vendor="amd"}', values: 1x20}
      - {series: 'kepler_node_gpu_info{job="kepler", node_name="twice", gpu="0", gpu_uuid="A", gpu_name="Aldebaran", vendor="amd"}', values: 1x20}
      - {series: 'kepler_node_gpu_info{job="wavemeter-kepler", node_name="mixed", gpu="0", gpu_uuid="b", gpu_name="MI210", vendor="amd"}', values: 1x20}
      - {series: 'kepler_node_gpu_info{job="wavemeter-kepler", node_name="mixed", gpu="1", gpu_uuid="c", gpu_name="MI210", vendor="amd"}', values: 1x20}
      - {series: 'kepler_node_gpu_info{job="kepler", node_name="mixed", gpu="0", gpu_uuid="d", gpu_name="A100", vendor="nvidia"}', values: 1x20}
    alert_rule_test:
      - {alertname: WavemeterKeplerDoubleCounting, eval_time: 5m}
      - alertname: WavemeterKeplerDoubleCounting
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, node_name: twice}
            exp_annotations:
              summary: 2 jobs report the AMD GPUs of twice, so its pods' GPU energy is counted more than once.
