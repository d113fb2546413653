# docs/runbook.md has an entry for each.
groups:
  - name: wavemeter-hardware-alerts
    rules:
      - alert: AmdGpuUncorrectableErrors
        expr: sum without (severity) (increase(amdgpu_ecc_errors_total{severity="uncorrectable"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has new uncorrectable errors in {{ $labels.block }}.
      - alert: AmdGpuReset
        expr: increase(amdgpu_resets_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} was reset.
      - alert: AmdGpuMissing
        expr: |-
          group by (job, instance, gpu) (last_over_time(amdgpu_info[6h])) unless on (job, instance, gpu) amdgpu_info
          and on (job, instance) up == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.gpu }} has gone from {{ $labels.instance }}.
      - alert: AmdGpuXgmiLinkDown
        expr: amdgpu_xgmi_link_up == 0 and max_over_time(amdgpu_xgmi_link_up[6h]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: XGMI link {{ $labels.link }} of GPU {{ $labels.gpu }} on {{ $labels.instance }} went down.
      - alert: AmdGpuThermalThrottling
        expr: max without (cause) (rate(amdgpu_throttled_seconds_total{cause=~"thermal_.*|prochot"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            Heat slows GPU {{ $labels.gpu }} on {{ $labels.instance }} for {{ $value | humanizePercentage }} of the time.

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
        expr: |-
          workload:amdgpu_active:rate5m{kind!~"unattributed|overflow"} > 0
          < ignoring (gpu, partition) group_left
          0.8 * (quantile without (gpu, partition) (0.5, workload:amdgpu_active:rate5m > 0) > 0.5)
        for: 15m
        labels: {severity: info}
        annotations:
          summary: >-
            GPU {{ $labels.gpu }} on {{ $labels.instance }} is over 20% behind the other GPUs of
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
