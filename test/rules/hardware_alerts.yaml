# In each case GPU "bad" fires the alert, and GPU "good" comes close but does not.
rule_files: [../../charts/wavemeter/rules/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'amdgpu_ecc_errors_total{instance="n", gpu="bad", block="umc", severity="uncorrectable"}', values: 0x5 1x60}
      - {series: 'amdgpu_ecc_errors_total{instance="n", gpu="good", block="umc", severity="uncorrectable"}', values: 3x65}
      - {series: 'amdgpu_ecc_errors_total{instance="n", gpu="good", block="umc", severity="correctable"}', values: 0+1x65}
    alert_rule_test:
      - {alertname: AmdGpuUncorrectableErrors, eval_time: 5m}
      - alertname: AmdGpuUncorrectableErrors
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: "n", gpu: bad, block: umc}
            exp_annotations: {summary: GPU bad on n has new uncorrectable errors in umc.}

  - interval: 1m
    input_series:
      - {series: 'amdgpu_resets_total{instance="n", gpu="bad"}', values: 0x5 1x60}
      - {series: 'amdgpu_resets_total{instance="n", gpu="good"}', values: 2x5 0x60}
    alert_rule_test:
      - {alertname: AmdGpuReset, eval_time: 45m}
      - alertname: AmdGpuReset
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad}
            exp_annotations: {summary: GPU bad on n was reset.}

  # Repartitioning, or a node that is down, is not a missing GPU.
  - interval: 1m
    input_series:
      - {series: 'up{job="wavemeter", instance="n"}', values: 1x20}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="bad"}', values: 1x5 stale}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="good"}', values: 1x5 stale}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="good", partition="0"}', values: _x6 1x20}
      - {series: 'up{job="wavemeter", instance="down"}', values: 1x5 0x15}
      - {series: 'amdgpu_info{job="wavemeter", instance="down", gpu="good"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: AmdGpuMissing, eval_time: 8m}
      - alertname: AmdGpuMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: wavemeter, instance: "n", gpu: bad}
            exp_annotations: {summary: GPU bad has gone from n.}

  - interval: 1m
    input_series:
      - {series: 'amdgpu_xgmi_link_up{instance="n", gpu="bad", link="2"}', values: 1x5 0x15}
      - {series: 'amdgpu_xgmi_link_up{instance="n", gpu="good", link="0"}', values: 0x20}
    alert_rule_test:
      - {alertname: AmdGpuXgmiLinkDown, eval_time: 8m}
      - alertname: AmdGpuXgmiLinkDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad, link: 2}
            exp_annotations: {summary: XGMI link 2 of GPU bad on n went down.}

  - interval: 1m
    input_series:
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="bad", cause="thermal_memory"}', values: 0+12x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="good", cause="thermal_core"}', values: 0+5x30}
      - {series: 'amdgpu_throttled_seconds_total{instance="n", gpu="good", cause="power"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: AmdGpuThermalThrottling, eval_time: 10m}
      - alertname: AmdGpuThermalThrottling
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad}
            exp_annotations: {summary: Heat slows GPU bad on n for 20% of the time.}
