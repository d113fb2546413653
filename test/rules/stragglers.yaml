# One job keeps its GPUs equally busy, but for "bursty" and "unused". "older" is of another model.
rule_files: [../../charts/wavemeter/rules/usage.yaml, ../../charts/wavemeter/rules/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'amdgpu_info{instance="n", gpu="well", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="well", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="well", clock="sclk"}', values: 2100x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="well", pod="job", se="0"}', values: 0+500x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="well", event="sq_waves"}', values: 0+30x30}
      - {series: 'amdgpu_info{instance="n", gpu="capped", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="capped", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="capped", clock="sclk"}', values: 1950x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="capped", pod="job", se="0"}', values: 0+900x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="capped", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="bursty", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="bursty", pod="job"}', values: 0+45x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="bursty", clock="sclk"}', values: 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100 2100 350 2100}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="bursty", pod="job", se="0"}', values: 0+1000x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="bursty", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="slow", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="slow", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="slow", clock="sclk"}', values: 1260x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="slow", pod="job", se="0"}', values: 0+1000x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="slow", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="hot", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="hot", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="hot", clock="sclk"}', values: 2100x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="hot", pod="job", se="0"}', values: 0+1000x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="hot", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="starved", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="starved", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="starved", clock="sclk"}', values: 2100x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="starved", pod="job", se="0"}', values: 0+500x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="starved", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="older", model="old"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="older", pod="job"}', values: 0+60x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="older", clock="sclk"}', values: 1700x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="older", pod="job", se="0"}', values: 0+300x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="older", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_info{instance="n", gpu="unused", model="new"}', values: 1x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="n", gpu="unused", pod="job"}', values: 0+1x30}
      - {series: 'amdgpu_clock_hertz{instance="n", gpu="unused", clock="sclk"}', values: 350x30}
      - {series: 'amdgpu_workload_sq_waves_total{instance="n", gpu="unused", pod="job", se="0"}', values: 0+1x30}
      - {series: 'amdgpu_event_seconds_total{instance="n", gpu="unused", event="sq_waves"}', values: 0+60x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="well", cause="thermal_core"}', values: 0x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="capped", cause="thermal_core"}', values: 0x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="capped", cause="power"}', values: 0+60x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="hot", cause="thermal_core"}', values: 0+15x30}
    alert_rule_test:
      - {alertname: AmdGpuStraggler, eval_time: 10m}
      - alertname: AmdGpuStraggler
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: info, instance: "n", gpu: slow, pod: job}
            exp_annotations: {summary: GPU slow on n keeps 60% of the pace of the other GPUs of job.}
          - exp_labels: {severity: info, instance: "n", gpu: hot, pod: job}
            exp_annotations: {summary: GPU hot on n keeps 75% of the pace of the other GPUs of job.}
          - exp_labels: {severity: info, instance: "n", gpu: starved, pod: job}
            exp_annotations: {summary: GPU starved on n keeps 50% of the pace of the other GPUs of job.}
