rule_files: [../../charts/wavemeter/rules/usage.yaml]
tests:
  - name: every joule is billed once
    interval: 30s
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="g"}', values: 1x80}
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="ended-before-a-scrape"}
        values: _x10 5000x20 stale
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="scrapes-failed"}
        values: _x10 100+100x9 stale _x19 3100+100x9 stale
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="exporter-restarted"}
        values: _x10 100+100x9 1000x3 100+100x9 1000x3 stale
      # What a pod used before Prometheus first saw its node may have been billed elsewhere.
      - {series: 'amdgpu_info{instance="new", gpu="g"}', values: _x10 1x70}
      - series: amdgpu_workload_energy_joules_total{instance="new", gpu="g", namespace="older-than-prometheus"}
        values: _x10 90000x5 90700x5 stale
    promql_expr_test:
      - expr: sum by (namespace) (sum_over_time(team:amdgpu_energy_joules:increase1m[1h]))
        eval_time: 40m
        exp_samples:
          - {labels: '{namespace="ended-before-a-scrape"}', value: 5000}
          - {labels: '{namespace="scrapes-failed"}', value: 4000}
          - {labels: '{namespace="exporter-restarted"}', value: 2000}
          - {labels: '{namespace="older-than-prometheus"}', value: 700}

  - name: time goes to the team, and a partition is a fraction
    interval: 1m
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="g", partition="0", card="card1"}', values: 1x30}
      - {series: 'amdgpu_info{instance="n", gpu="g", partition="1", card="card2"}', values: 1x30}
      - {series: 'amdgpu_info{instance="n", gpu="h", card="card3"}', values: 1x30}
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", partition="0", namespace="a", pod="p"}
        values: _x5 60+60x9 600x10
      - series: amdgpu_workload_active_seconds_total{instance="n", gpu="g", partition="0", namespace="a", pod="p"}
        values: _x5 20+20x9 200x10
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", partition="0", namespace="a", pod="p"}
        values: _x5 6000+6000x9 60000x10
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="h", kind="slurm"}', values: _x5 30+30x9 300x10}
      # Two replicas report the pod. It changes team before it starts, and is deleted before its last minutes are billed.
      - {series: 'kube_pod_labels{instance="x", namespace="a", pod="p", label_team="old"}', values: 1 1 stale}
      - {series: 'kube_pod_labels{instance="x", namespace="a", pod="p", label_team="vision"}', values: _ _ 1x11 stale}
      - {series: 'kube_pod_labels{instance="y", namespace="a", pod="p", label_team="vision"}', values: _ _ 1x11 stale}
    promql_expr_test:
      - expr: sum by (team) (sum_over_time(team:amdgpu_allocated_gpu_seconds:increase1m[1h]))
        eval_time: 30m
        exp_samples: [{labels: '{team="vision"}', value: 300}]
      - expr: sum by (team) (sum_over_time(team:amdgpu_used_gpu_seconds:increase1m[1h]))
        eval_time: 30m
        exp_samples: [{labels: '{team="vision"}', value: 100}, {labels: "{}", value: 300}]
      - expr: team:amdgpu_watts:rate5m
        eval_time: 12m
        exp_samples: [{labels: 'team:amdgpu_watts:rate5m{team="vision"}', value: 100}]
