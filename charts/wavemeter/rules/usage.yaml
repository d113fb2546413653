# Who used what. A GPU here is a whole board, so a partition counts as its fraction of one.
groups:
  - name: wavemeter-usage
    rules:
      - record: gpu:amdgpu_board_fraction:ratio
        expr: |-
          group without (model, target, device_id, unique_id, card, render_node) (amdgpu_info)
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
