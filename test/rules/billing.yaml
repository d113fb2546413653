rule_files: [../../charts/wavemeter/rules/usage.yaml]
tests:
  - name: every joule is billed once
    interval: 30s
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="g"}', values: 1x80}
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="ended-before-a-scrape"}
        values: _x10 5000x20 stale
      - {series: 'amdgpu_info{instance="away", gpu="g"}', values: 1x19 stale _x19 1x40}
      - series: amdgpu_workload_energy_joules_total{instance="away", gpu="g", namespace="scrapes-failed"}
        values: _x10 100+100x9 stale _x19 3100+100x9 stale
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="exporter-restarted"}
        values: _x10 100+100x9 1000x3 100+100x9 1000x3 stale
      - series: amdgpu_workload_energy_joules_total{instance="n", gpu="g", namespace="expired-and-returned"}
        values: _x10 5000x20 stale _x9 5200x9 stale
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
          - {labels: '{namespace="expired-and-returned"}', value: 10200}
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

  - name: a reset loses nothing that was scraped, wherever in the minute it falls
    interval: 15s
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="g"}', values: 1x60}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", namespace="a"}', values: _x20 15 3 18 33x9}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", namespace="b"}', values: _x21 15 3 18 33x9}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", namespace="c"}', values: _x22 15 3 18 33x9}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", namespace="d"}', values: _x23 15 3 18 33x9}
      - series: amdgpu_workload_active_seconds_total{instance="n", gpu="g", namespace="long"}
        values: _x8 15+15x13 stale 3 18 33x9
    promql_expr_test:
      - expr: sum by (namespace) (sum_over_time(team:amdgpu_used_gpu_seconds:increase1m[1h]))
        eval_time: 14m
        exp_samples:
          - {labels: '{namespace="a"}', value: 48}
          - {labels: '{namespace="b"}', value: 48}
          - {labels: '{namespace="c"}', value: 48}
          - {labels: '{namespace="d"}', value: 48}
          - {labels: '{namespace="long"}', value: 243}

  - name: an allocation that waits for its container is billed once, and a pod that has gone keeps its team
    interval: 15s
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="g"}', values: 1x240}
      # As the exporter serves them: the series without the UID ends where the other begins from zero.
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", namespace="a", pod="slow"}
        values: _x20 15+15x39 600x39 stale
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", namespace="a", pod="slow", pod_uid="u"}
        values: _x60 15+15x39 600x39 stale
      - {series: 'kube_pod_labels{namespace="a", pod="slow", label_team="slow"}', values: _x19 1x80 stale}
      # It lived between two whole minutes, and its series were gone before its minute was billed.
      - {series: 'kube_pod_labels{namespace="a", pod="brief", label_team="brief"}', values: _x21 1 stale}
      - {series: 'amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", namespace="a", pod="brief"}', values: _x22 9 stale}
      # It ended early in 45 minutes of failed scrapes.
      - {series: 'amdgpu_info{instance="away", gpu="g"}', values: 1x23 stale _x179 1x36}
      - {series: 'kube_pod_labels{namespace="a", pod="late", label_team="late"}', values: _x19 1x8 stale}
      - series: amdgpu_workload_allocated_seconds_total{instance="away", gpu="g", namespace="a", pod="late"}
        values: _x20 15+15x3 stale _x179 120x20 stale
    promql_expr_test:
      - expr: sum by (team) (sum_over_time(team:amdgpu_allocated_gpu_seconds:increase1m[2h]))
        eval_time: 59m
        exp_samples:
          - {labels: '{team="slow"}', value: 1200}
          - {labels: '{team="brief"}', value: 9}
          - {labels: '{team="late"}', value: 120}
