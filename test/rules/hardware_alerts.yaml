# The exporter judges a GPU's health; collector/health/examiner_test.cpp has its thresholds.
rule_files: [../../charts/wavemeter/rules/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'amdgpu_health_info{instance="n", gpu="good", reason="ok"}', values: 1x30}
      - {series: 'amdgpu_health_info{instance="n", gpu="a", reason="gone"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="b", reason="uncorrectable_ecc"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="c", reason="retired_pages"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="d", reason="reset"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="e", reason="pcie_degraded"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="f", reason="xgmi_link_down"}', values: _x5 1x25}
      - {series: 'amdgpu_health_info{instance="n", gpu="g", reason="throttling"}', values: _x5 1x25}
    alert_rule_test:
      - {alertname: AmdGpuMissing, eval_time: 9m}
      - {alertname: AmdGpuUncorrectableErrors, eval_time: 4m}
      - {alertname: AmdGpuBadPages, eval_time: 9m}
      - {alertname: AmdGpuReset, eval_time: 4m}
      - {alertname: AmdGpuPcieLinkDegraded, eval_time: 9m}
      - {alertname: AmdGpuXgmiLinkDown, eval_time: 9m}
      - {alertname: AmdGpuThermalThrottling, eval_time: 19m}
      - alertname: AmdGpuMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: "n", gpu: a}
            exp_annotations: {summary: GPU a on n has gone.}
      - alertname: AmdGpuUncorrectableErrors
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: "n", gpu: b}
            exp_annotations: {summary: GPU b on n has uncorrectable ECC errors.}
      - alertname: AmdGpuBadPages
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: c}
            exp_annotations: {summary: GPU c on n has bad memory pages.}
      - alertname: AmdGpuReset
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: d}
            exp_annotations: {summary: GPU d on n was reset.}
      - alertname: AmdGpuPcieLinkDegraded
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: e}
            exp_annotations: {summary: GPU e on n has a narrow PCIe link.}
      - alertname: AmdGpuXgmiLinkDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: f}
            exp_annotations: {summary: GPU f on n has lost an XGMI link.}
      - alertname: AmdGpuThermalThrottling
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: g}
            exp_annotations: {summary: GPU g on n is slowed by heat.}

  # After a reboot only Prometheus knows what the node had. Repartitioning, or a node that is down, is no missing GPU.
  - interval: 1m
    input_series:
      - {series: 'up{job="wavemeter", instance="n"}', values: 1x20}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="bad"}', values: 1x5 stale}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="good"}', values: 1x5 stale}
      - {series: 'amdgpu_info{job="wavemeter", instance="n", gpu="good", partition="0"}', values: _x6 1x20}
      - {series: 'up{job="wavemeter", instance="down"}', values: 1x5 0x15}
      - {series: 'amdgpu_info{job="wavemeter", instance="down", gpu="good"}', values: 1x5 stale}
      - {series: 'amdgpu_xgmi_link_up{instance="n", gpu="bad", link="2"}', values: 1x5 0x15}
      - {series: 'amdgpu_xgmi_link_up{instance="n", gpu="good", link="0"}', values: 0x20}
    alert_rule_test:
      - alertname: AmdGpuMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: wavemeter, instance: "n", gpu: bad}
            exp_annotations: {summary: GPU bad on n has gone.}
      - alertname: AmdGpuXgmiLinkDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad}
            exp_annotations: {summary: GPU bad on n has lost an XGMI link.}
