# docs/runbook.md has an entry for each.
groups:
  - name: wavemeter-hardware-alerts
    rules:
      # Generated from collector/health/reasons.h by scripts/generate-metrics-doc.
      - alert: AmdGpuMissing
        expr: |-
          group without (reason) (amdgpu_health_info{reason="gone"})
          or on (job, instance, gpu) group by (job, instance, node, gpu) (
            last_over_time(amdgpu_info[6h]) unless on (job, instance, gpu) amdgpu_info and on (job, instance) up == 1
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has gone.
      - alert: AmdGpuUncorrectableErrors
        expr: |-
          group without (reason) (amdgpu_health_info{reason="uncorrectable_ecc"})
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has uncorrectable ECC errors.
      - alert: AmdGpuBadPages
        expr: |-
          group without (reason) (amdgpu_health_info{reason="retired_pages"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has bad memory pages.
      - alert: AmdGpuReset
        expr: |-
          group without (reason) (amdgpu_health_info{reason="reset"})
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} was reset.
      - alert: AmdGpuPcieLinkDegraded
        expr: |-
          group without (reason) (amdgpu_health_info{reason="pcie_degraded"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has a narrow PCIe link.
      - alert: AmdGpuXgmiLinkDown
        expr: |-
          group without (reason) (amdgpu_health_info{reason="xgmi_link_down"})
          or on (job, instance, gpu) group by (job, instance, node, gpu) (
            amdgpu_xgmi_link_up == 0 and max_over_time(amdgpu_xgmi_link_up[6h]) == 1
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has lost an XGMI link.
      - alert: AmdGpuThermalThrottling
        expr: |-
          group without (reason) (amdgpu_health_info{reason="throttling"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} is slowed by heat.
      # End of the generated part.

  - name: wavemeter-usage-alerts
    rules:
      - alert: AmdGpuVramFull
        # An APU's small carve-out is often full, and what does not fit goes to GTT at no cost.
        expr: |-
          amdgpu_vram_used_bytes / amdgpu_vram_total_bytes > 0.95
          unless (amdgpu_vram_total_bytes < amdgpu_gtt_total_bytes and on (job, instance, gpu) amdgpu_apu_info)
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The memory of GPU {{ $labels.gpu }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full.
      - alert: AmdGpuAllocatedButIdle
        # Only while activity is measured, since missing is not zero.
        expr: |-
          sum without (container, pod_uid) (workload:amdgpu_allocated:rate5m) > 0.5
          unless sum without (container, pod_uid) (workload:amdgpu_active:rate5m) >= 0.05
          and on (job, instance) wavemeter_collector_up{collector="activity"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} holds GPU {{ $labels.gpu }} on {{ $labels.instance }} and hardly uses it."
      - alert: AmdGpuJobWaiting
        expr: |-
          rate(amdgpu_workload_waiting_seconds_total[5m]) > 0.9
          unless on (job, instance, gpu, partition)
          sum by (job, instance, gpu, partition) (workload:amdgpu_active:rate5m) >= 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The {{ $labels.kind }} {{ if $labels.pod }}{{ $labels.namespace }}/{{ end }}{{ $labels.pod }}{{ $labels.name }}{{ $labels.job_id }}
            only waits on GPU {{ $labels.gpu }} on {{ $labels.instance }}, which is idle.
      - alert: AmdGpuUsedWithoutAllocation
        expr: |-
          sum without (container, pod_uid) (workload:amdgpu_active:rate5m{kind!~"unattributed|overflow"}) > 0.01
          unless sum without (container, pod_uid) (workload:amdgpu_allocated:rate5m) > 0
          and on (job, instance) wavemeter_collector_up{collector="podresources"} == 1
        # Longer than the rate's window, which one short burst would fill.
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The {{ $labels.kind }} {{ if $labels.pod }}{{ $labels.namespace }}/{{ end }}{{ $labels.pod }}{{ $labels.name }}{{ $labels.job_id }}
            uses GPU {{ $labels.gpu }} on {{ $labels.instance }}, which the kubelet did not give it.
      - alert: AmdGpuStraggler
        # Jobs divide their work less evenly than like GPUs keep their clocks.
        expr: |-
          min without (measure, model) (
            workload:amdgpu_pace_of_peers:ratio{measure!="work"} < 0.9 or workload:amdgpu_pace_of_peers:ratio < 0.8
          )
          and workload:amdgpu_active:rate5m > 0.5
        for: 15m
        labels: {severity: info}
        annotations:
          summary: >-
            GPU {{ $labels.gpu }} on {{ $labels.instance }} keeps {{ $value | humanizePercentage }} of the pace of the other GPUs of
            {{ $labels.pod }}{{ $labels.name }}{{ $labels.job_id }}.

  - name: wavemeter-exporter-alerts
    rules:
      - alert: WavemeterDown
        expr: up{job="wavemeter"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: wavemeter on {{ $labels.instance }} cannot be scraped.
      - alert: WavemeterCollectorFailing
        # The reasons left out are choices, have no remedy, or have an alert of their own.
        expr: |-
          wavemeter_collector_up == 0
          unless ignoring (reason)
          wavemeter_collector_info{reason=~"disabled|paused|lent|idle|duty_cycle|unsupported_target|virtual_function|no_socket|events_stuck"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.collector }} collector on {{ $labels.instance }} is failing{{ with $labels.gpu }} for GPU {{ . }}{{ end }}.
      - alert: WavemeterCountersStale
        expr: |-
          timestamp(wavemeter_counters_last_read_timestamp_seconds) - wavemeter_counters_last_read_timestamp_seconds > 120
          and ignoring (collector) wavemeter_collector_up{collector="counters"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The counters of GPU {{ $labels.gpu }} on {{ $labels.instance }} are no longer being read.
      - alert: WavemeterCountersStuck
        expr: count without (event) (amdgpu_event_stuck == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} events do not count on GPU {{ $labels.gpu }} of {{ $labels.instance }}."
      - alert: WavemeterUnattributedUsage
        expr: |-
          sum by (job, instance) (workload:amdgpu_active:rate5m{kind=~"unattributed|overflow"})
          / (sum by (job, instance) (workload:amdgpu_active:rate5m) > 0.05) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the GPU time on {{ $labels.instance }} has no named owner."
      - alert: WavemeterReloadFailed
        expr: wavemeter_config_last_reload_successful == 0 or wavemeter_web_config_last_reload_successful == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: wavemeter on {{ $labels.instance }} rejected its new configuration and runs on the old one.
