rule_files: [../../charts/wavemeter/rules/usage.yaml, ../../charts/wavemeter/rules/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'amdgpu_vram_used_bytes{instance="n", gpu="full"}', values: 97x20}
      - {series: 'amdgpu_vram_total_bytes{instance="n", gpu="full"}', values: 100x20}
      - {series: 'amdgpu_vram_used_bytes{instance="n", gpu="roomy"}', values: 94x20}
      - {series: 'amdgpu_vram_total_bytes{instance="n", gpu="roomy"}', values: 100x20}
      - {series: 'amdgpu_vram_used_bytes{instance="n", gpu="apu"}', values: 99x20}
      - {series: 'amdgpu_vram_total_bytes{instance="n", gpu="apu"}', values: 100x20}
      - {series: 'amdgpu_gtt_total_bytes{instance="n", gpu="apu"}', values: 3000x20}
      - {series: 'amdgpu_gtt_total_bytes{instance="n", gpu="full"}', values: 3000x20}
      - {series: 'amdgpu_apu_info{instance="n", gpu="apu"}', values: 1x20}
    alert_rule_test:
      - {alertname: AmdGpuVramFull, eval_time: 10m}
      - alertname: AmdGpuVramFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, instance: "n", gpu: full}
            exp_annotations: {summary: The memory of GPU full on n is 97% full.}

  # "idle" never opens its GPU, "busy" uses it from another container, and node "blind" cannot tell.
  - interval: 1m
    input_series:
      - {series: 'wavemeter_collector_up{instance="n", collector="activity"}', values: 1x80}
      - {series: 'wavemeter_collector_up{instance="blind", collector="activity"}', values: 0x80}
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", namespace="a", pod="idle"}
        values: 0+60x80
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="h", namespace="a", pod="busy", container="x"}
        values: 0+60x80
      - series: amdgpu_workload_active_seconds_total{instance="n", gpu="h", namespace="a", pod="busy", container="y"}
        values: 0+4x80
      - series: amdgpu_workload_allocated_seconds_total{instance="blind", gpu="g", namespace="a", pod="unseen"}
        values: 0+60x80
    alert_rule_test:
      - {alertname: AmdGpuAllocatedButIdle, eval_time: 50m}
      - alertname: AmdGpuAllocatedButIdle
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: info, instance: "n", gpu: g, namespace: a, pod: idle}
            exp_annotations: {summary: a/idle holds GPU g on n and hardly uses it.}

  # "patient" waits while its neighbour works, and "brief" only now and then.
  - interval: 1m
    input_series:
      - {series: 'amdgpu_workload_waiting_seconds_total{instance="n", gpu="g", kind="slurm", job_id="7"}', values: 0+60x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", kind="slurm", job_id="7"}', values: 9x30}
      - {series: 'amdgpu_workload_waiting_seconds_total{instance="n", gpu="h", kind="process", name="patient"}', values: 0+60x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="h", kind="process", name="busy"}', values: 0+60x30}
      - {series: 'amdgpu_workload_waiting_seconds_total{instance="n", gpu="i", kind="process", name="brief"}', values: 0+20x30}
    alert_rule_test:
      - {alertname: AmdGpuJobWaiting, eval_time: 10m}
      - alertname: AmdGpuJobWaiting
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: g, kind: slurm, job_id: "7"}
            exp_annotations: {summary: "The slurm 7 only waits on GPU g on n, which is idle."}

  # A node with no kubelet has no allocations to compare with.
  - interval: 1m
    input_series:
      - {series: 'wavemeter_collector_up{instance="n", collector="podresources"}', values: 1x20}
      - {series: 'wavemeter_collector_up{instance="slurm", collector="podresources"}', values: 0x20}
      - series: amdgpu_workload_active_seconds_total{instance="n", gpu="g", kind="pod", namespace="a", pod="squatter"}
        values: 0+20x20
      - series: amdgpu_workload_active_seconds_total{instance="n", gpu="g", kind="pod", namespace="a", pod="owner"}
        values: 0+20x20
      - series: amdgpu_workload_allocated_seconds_total{instance="n", gpu="g", kind="pod", namespace="a", pod="owner"}
        values: 0+60x20
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="g", kind="unattributed"}', values: 0+20x20}
      - {series: 'amdgpu_workload_active_seconds_total{instance="slurm", gpu="g", kind="slurm"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: AmdGpuUsedWithoutAllocation, eval_time: 4m}
      - alertname: AmdGpuUsedWithoutAllocation
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: g, kind: pod, namespace: a, pod: squatter}
            exp_annotations: {summary: "The pod a/squatter uses GPU g on n, which the kubelet did not give it."}
