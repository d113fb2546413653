# Who used what. A GPU here is a whole board, so a partition counts as its fraction of one.
groups:
  - name: wavemeter-usage
    rules:
      - record: gpu:amdgpu_board_fraction:ratio
        expr: |-
          group without (
            model, target, device_id, unique_id, card, render_node, driver_version, vbios_version, serial_number, uuid
          ) (amdgpu_info)
          / on (job, instance, gpu) group_left count by (job, instance, gpu) (amdgpu_info)
      - record: workload:amdgpu_active:rate5m
        expr: sum without (method) (rate(amdgpu_workload_active_seconds_total[5m]))
      - record: workload:amdgpu_allocated:rate5m
        expr: rate(amdgpu_workload_allocated_seconds_total[5m])
      - record: workload:amdgpu_watts:rate5m
        expr: rate(amdgpu_workload_energy_joules_total[5m])
      - record: team:amdgpu_watts:rate5m
        expr: |-
          sum by (team, share, includes_cpu) (
            workload:amdgpu_watts:rate5m * on (namespace, pod) group_left (team) pod:amdgpu_team:info
            or ignoring (team) workload:amdgpu_watts:rate5m
          )

  # Collective kernels spin while they wait, so all GPUs of a job are equally busy. These say how fast each one is.
  - name: wavemeter-stragglers
    rules:
      # The GPUs that a workload really uses. Those of one model are peers.
      - record: workload:amdgpu_peer:info
        expr: |-
          group without () (
            workload:amdgpu_active:rate5m{kind!~"unattributed|overflow"}
            > ignoring (gpu, partition) group_left 0.5 * max without (gpu, partition) (workload:amdgpu_active:rate5m)
          )
          * on (job, instance, gpu, partition) group_left (model) amdgpu_info
      # The upper quartile leaves out the low clocks between bursts.
      - record: workload:amdgpu_pace:5m
        labels: {measure: clock}
        expr: |-
          workload:amdgpu_peer:info * on (job, instance, gpu) group_left
          quantile_over_time(0.75, amdgpu_clock_hertz{clock="sclk"}[5m])
      # Any busy GPU may be at its power cap. What that costs shows in its clock.
      - record: workload:amdgpu_pace:5m
        labels: {measure: throttling}
        expr: |-
          workload:amdgpu_peer:info * on (job, instance, gpu) group_left ()
          (1 - max without (cause) (rate(amdgpu_throttled_seconds_total{cause!="power"}[5m])))
      # A kernel that spins runs instructions, but launches no waves.
      - record: workload:amdgpu_pace:5m
        labels: {measure: work}
        expr: |-
          workload:amdgpu_peer:info * ignoring (model) group_left () (
            sum without (xcc, se, sa, wgp) (rate(amdgpu_workload_sq_waves_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_waves"}[5m]) > 0)
          )
      - record: workload:amdgpu_pace_of_peers:ratio
        expr: |-
          workload:amdgpu_pace:5m / ignoring (gpu, partition) group_left ()
          (quantile without (gpu, partition) (0.5, workload:amdgpu_pace:5m) > 0)

  # What was used in each minute, to be added up with sum_over_time(). increase() would miss all that a pod used before
  # its first scrape, which for a short job is everything. So each counter is compared with its last earlier value:
  #   - `minute_ago` is what it had in the scrape of then. One that this scrape lacked is new, or has expired and
  #     returned, and counts from zero, if its node was seen in the hour before;
  #   - where that scrape failed, looking back an hour bridges the gap without billing anything twice;
  #   - a counter that fell has been reset, and what it had just before is added. Each 15 s are searched for the fall;
  #   - the 15 s leave time for a scrape in flight to be stored.
  # The offsets differ by the interval. Change them together.
  - name: wavemeter-billing
    interval: 1m
    rules:
      # Change label_team to bill by another pod label. It outlasts a deleted pod for as long as its usage can be late.
      - record: pod:amdgpu_team:info
        expr: |-
          group by (namespace, pod, team) (
            label_replace(
              topk by (namespace, pod) (1,
                timestamp(last_over_time(kube_pod_labels{label_team!=""}[1m]))
                or max_over_time(timestamp(last_over_time(kube_pod_labels{label_team!=""}[1m]))[70m:1m])
              ),
              "team", "$1", "label_team", "(.*)"
            )
          )
          and on (namespace, pod) (
            last_over_time(amdgpu_workload_active_seconds_total[5m])
            or last_over_time(amdgpu_workload_allocated_seconds_total[5m])
            or last_over_time(amdgpu_workload_energy_joules_total[5m])
          )
      - record: node:amdgpu_seen_before:info
        expr: group by (job, instance) (last_over_time(amdgpu_info[1h] offset 75s))
      - record: workload:amdgpu_allocated_seconds:minute_ago
        expr: |-
          amdgpu_workload_allocated_seconds_total offset 75s
          or last_over_time(amdgpu_workload_allocated_seconds_total[1h] offset 75s)
          unless on (job, instance, gpu) amdgpu_info offset 75s
          or 0 * last_over_time(amdgpu_workload_allocated_seconds_total[1m] offset 15s)
          and on (job, instance) node:amdgpu_seen_before:info
      - record: workload:amdgpu_allocated_gpu_seconds:increase1m
        expr: |-
          (
            last_over_time(amdgpu_workload_allocated_seconds_total[1m] offset 15s)
            - workload:amdgpu_allocated_seconds:minute_ago
            + (
              last_over_time(amdgpu_workload_allocated_seconds_total[45s] offset 30s)
                > last_over_time(amdgpu_workload_allocated_seconds_total[1m] offset 15s)
              or last_over_time(amdgpu_workload_allocated_seconds_total[30s] offset 45s)
                > last_over_time(amdgpu_workload_allocated_seconds_total[45s] offset 30s)
              or last_over_time(amdgpu_workload_allocated_seconds_total[15s] offset 1m)
                > last_over_time(amdgpu_workload_allocated_seconds_total[30s] offset 45s)
              or workload:amdgpu_allocated_seconds:minute_ago
                > min_over_time(amdgpu_workload_allocated_seconds_total[1m] offset 15s)
              or 0 * workload:amdgpu_allocated_seconds:minute_ago
            ) >= 0
            or last_over_time(amdgpu_workload_allocated_seconds_total[1m] offset 15s)
            and workload:amdgpu_allocated_seconds:minute_ago
          ) * on (job, instance, gpu, partition) group_left last_over_time(gpu:amdgpu_board_fraction:ratio[5m])
      - record: workload:amdgpu_active_seconds:minute_ago
        expr: |-
          amdgpu_workload_active_seconds_total offset 75s
          or last_over_time(amdgpu_workload_active_seconds_total[1h] offset 75s)
          unless on (job, instance, gpu) amdgpu_info offset 75s
          or 0 * last_over_time(amdgpu_workload_active_seconds_total[1m] offset 15s)
          and on (job, instance) node:amdgpu_seen_before:info
      - record: workload:amdgpu_used_gpu_seconds:increase1m
        expr: |-
          (
            last_over_time(amdgpu_workload_active_seconds_total[1m] offset 15s)
            - workload:amdgpu_active_seconds:minute_ago
            + (
              last_over_time(amdgpu_workload_active_seconds_total[45s] offset 30s)
                > last_over_time(amdgpu_workload_active_seconds_total[1m] offset 15s)
              or last_over_time(amdgpu_workload_active_seconds_total[30s] offset 45s)
                > last_over_time(amdgpu_workload_active_seconds_total[45s] offset 30s)
              or last_over_time(amdgpu_workload_active_seconds_total[15s] offset 1m)
                > last_over_time(amdgpu_workload_active_seconds_total[30s] offset 45s)
              or workload:amdgpu_active_seconds:minute_ago
                > min_over_time(amdgpu_workload_active_seconds_total[1m] offset 15s)
              or 0 * workload:amdgpu_active_seconds:minute_ago
            ) >= 0
            or last_over_time(amdgpu_workload_active_seconds_total[1m] offset 15s)
            and workload:amdgpu_active_seconds:minute_ago
          ) * on (job, instance, gpu, partition) group_left last_over_time(gpu:amdgpu_board_fraction:ratio[5m])
      - record: workload:amdgpu_energy_joules:minute_ago
        expr: |-
          amdgpu_workload_energy_joules_total offset 75s
          or last_over_time(amdgpu_workload_energy_joules_total[1h] offset 75s)
          unless on (job, instance, gpu) amdgpu_info offset 75s
          or 0 * last_over_time(amdgpu_workload_energy_joules_total[1m] offset 15s)
          and on (job, instance) node:amdgpu_seen_before:info
      - record: workload:amdgpu_energy_joules:increase1m
        expr: |-
          last_over_time(amdgpu_workload_energy_joules_total[1m] offset 15s)
          - workload:amdgpu_energy_joules:minute_ago
          + (
            last_over_time(amdgpu_workload_energy_joules_total[45s] offset 30s)
              > last_over_time(amdgpu_workload_energy_joules_total[1m] offset 15s)
            or last_over_time(amdgpu_workload_energy_joules_total[30s] offset 45s)
              > last_over_time(amdgpu_workload_energy_joules_total[45s] offset 30s)
            or last_over_time(amdgpu_workload_energy_joules_total[15s] offset 1m)
              > last_over_time(amdgpu_workload_energy_joules_total[30s] offset 45s)
            or workload:amdgpu_energy_joules:minute_ago
              > min_over_time(amdgpu_workload_energy_joules_total[1m] offset 15s)
            or 0 * workload:amdgpu_energy_joules:minute_ago
          ) >= 0
          or last_over_time(amdgpu_workload_energy_joules_total[1m] offset 15s)
          and workload:amdgpu_energy_joules:minute_ago

      # A month of these is cheap to query on any fleet. What has no team keeps its kind and namespace.
      - record: team:amdgpu_allocated_gpu_seconds:increase1m
        expr: |-
          sum by (team, kind, namespace) (
            workload:amdgpu_allocated_gpu_seconds:increase1m * on (namespace, pod) group_left (team) pod:amdgpu_team:info
            or ignoring (team) workload:amdgpu_allocated_gpu_seconds:increase1m
          )
      - record: team:amdgpu_used_gpu_seconds:increase1m
        expr: |-
          sum by (team, kind, namespace, method) (
            workload:amdgpu_used_gpu_seconds:increase1m * on (namespace, pod) group_left (team) pod:amdgpu_team:info
            or ignoring (team) workload:amdgpu_used_gpu_seconds:increase1m
          )
      - record: team:amdgpu_energy_joules:increase1m
        expr: |-
          sum by (team, kind, namespace, share, includes_cpu) (
            workload:amdgpu_energy_joules:increase1m * on (namespace, pod) group_left (team) pod:amdgpu_team:info
            or ignoring (team) workload:amdgpu_energy_joules:increase1m
          )
