rule_files: [../../charts/wavemeter/rules/usage.yaml, ../../charts/wavemeter/rules/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="wavemeter", instance="bad"}', values: 1x5 0x10}
      - {series: 'up{job="wavemeter", instance="upgraded"}', values: 1x10 0 0 1x5}
      - {series: 'up{job="other", instance="bad"}', values: 0x15}
    alert_rule_test:
      - {alertname: WavemeterDown, eval_time: 8m}
      - alertname: WavemeterDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: wavemeter, instance: bad}
            exp_annotations: {summary: wavemeter on bad cannot be scraped.}

  # The reason may change while it fails.
  - interval: 1m
    input_series:
      - {series: 'wavemeter_collector_up{instance="n", collector="counters", gpu="bad"}', values: 0x20}
      - {series: 'wavemeter_collector_info{instance="n", collector="counters", gpu="bad", reason="hung"}', values: 1x9 stale}
      - series: wavemeter_collector_info{instance="n", collector="counters", gpu="bad", reason="quarantined"}
        values: _x10 1x10
      - {series: 'wavemeter_collector_up{instance="n", collector="counters", gpu="good"}', values: 0x20}
      - {series: 'wavemeter_collector_info{instance="n", collector="counters", gpu="good", reason="idle"}', values: 1x20}
    alert_rule_test:
      - {alertname: WavemeterCollectorFailing, eval_time: 10m}
      - alertname: WavemeterCollectorFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", collector: counters, gpu: bad}
            exp_annotations: {summary: The counters collector on n is failing for GPU bad.}

  - interval: 1m
    input_series:
      - {series: 'wavemeter_counters_last_read_timestamp_seconds{instance="n", gpu="bad"}', values: 0x15}
      - {series: 'wavemeter_collector_up{instance="n", collector="counters", gpu="bad"}', values: 1x15}
      - {series: 'wavemeter_counters_last_read_timestamp_seconds{instance="n", gpu="good"}', values: 0+60x15}
      - {series: 'wavemeter_collector_up{instance="n", collector="counters", gpu="good"}', values: 1x15}
      - {series: 'wavemeter_counters_last_read_timestamp_seconds{instance="n", gpu="paused"}', values: 0x15}
      - {series: 'wavemeter_collector_up{instance="n", collector="counters", gpu="paused"}', values: 0x15}
    alert_rule_test:
      - {alertname: WavemeterCountersStale, eval_time: 5m}
      - alertname: WavemeterCountersStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad}
            exp_annotations: {summary: The counters of GPU bad on n are no longer being read.}

  - interval: 1m
    input_series:
      - {series: 'amdgpu_event_stuck{instance="n", gpu="bad", event="sq_waves"}', values: 1x20}
      - {series: 'amdgpu_event_stuck{instance="n", gpu="bad", event="gl2c_hit"}', values: 1x20}
      - {series: 'amdgpu_event_stuck{instance="n", gpu="good", event="sq_waves"}', values: 0x20}
    alert_rule_test:
      - {alertname: WavemeterCountersStuck, eval_time: 10m}
      - alertname: WavemeterCountersStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "n", gpu: bad}
            exp_annotations: {summary: 2 events do not count on GPU bad of n.}

  # On a node that is all but idle, the ratio means nothing.
  - interval: 1m
    input_series:
      - {series: 'amdgpu_workload_active_seconds_total{instance="bad", kind="pod"}', values: 0+54x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="bad", kind="unattributed"}', values: 0+6x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="good", kind="pod"}', values: 0+58x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="good", kind="unattributed"}', values: 0+2x30}
      - {series: 'amdgpu_workload_active_seconds_total{instance="idle", kind="unattributed"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: WavemeterUnattributedUsage, eval_time: 10m}
      - alertname: WavemeterUnattributedUsage
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: 10% of the GPU time on bad has no named owner.}

  - interval: 1m
    input_series:
      - {series: 'wavemeter_config_last_reload_successful{instance="bad"}', values: 1x15}
      - {series: 'wavemeter_web_config_last_reload_successful{instance="bad"}', values: 0x15}
      - {series: 'wavemeter_config_last_reload_successful{instance="mended"}', values: 0x5 1x10}
    alert_rule_test:
      - {alertname: WavemeterReloadFailed, eval_time: 5m}
      - alertname: WavemeterReloadFailed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: wavemeter on bad rejected its new configuration and runs on the old one.}
