# Generated from pm4/data/formulas.table by `npm run generate` in dashboards/.
# Each event is divided by the time for which it was counted, so that events from different passes can be combined.
groups:
  - name: wavemeter-counters
    rules:
      - record: gpu:amdgpu_cpc_busy_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_cpc_busy_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="cpc_busy"}[5m]) > 0))
      - record: gpu:amdgpu_cpc_stall_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_cpc_stall_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="cpc_stall"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_128b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_128b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_rdreq_256b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_256b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_256b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_32b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_rdreq_96b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_96b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_96b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_ea_wrreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_wrreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_hit_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_hit_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_hit"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_mc_wrreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_mc_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_mc_wrreq"}[5m]) > 0))
      - record: gpu:amdgpu_gl2c_miss_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_miss_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_miss"}[5m]) > 0))
      - record: gpu:amdgpu_grbm_busy_events:peak_rate5m
        expr: |-
          (max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_grbm_busy_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_grbm_busy_total) / amdgpu_xccs, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="grbm_busy"}[5m]) > 0))
      - record: gpu:amdgpu_grbm_count_events:peak_rate5m
        expr: |-
          (max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_grbm_count_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_grbm_count_total) / amdgpu_xccs, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="grbm_count"}[5m]) > 0))
      - record: gpu:amdgpu_sq_active_inst_valu_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_active_inst_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_active_inst_valu"}[5m]) > 0))
      - record: gpu:amdgpu_sq_busy_cu_cycles_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_busy_cu_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_busy_cu_cycles"}[5m]) > 0))
      - record: gpu:amdgpu_sq_busy_cycles_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_busy_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_busy_cycles"}[5m]) > 0))
      - record: gpu:amdgpu_sq_inst_cycles_salu_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_inst_cycles_salu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_inst_cycles_salu"}[5m]) > 0))
      - record: gpu:amdgpu_sq_inst_cycles_valu_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_inst_cycles_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_inst_cycles_valu"}[5m]) > 0))
      - record: gpu:amdgpu_sq_instructions_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_instructions_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_instructions"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_add_f16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_add_f32_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f32"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_add_f64_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f64"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_fma_f16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_fma_f32_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f32"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_fma_f64_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f64"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_bf16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_bf16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_bf16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f32_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f32"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f64_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f64"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f8_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f8_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f8"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_i8_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_i8_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_i8"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mul_f16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mul_f32_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f32"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_mul_f64_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f64"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_trans_f16_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f16"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_trans_f32_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f32"}[5m]) > 0))
      - record: gpu:amdgpu_sq_insts_valu_trans_f64_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f64"}[5m]) > 0))
      - record: gpu:amdgpu_sq_lds_bank_conflict_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_lds_bank_conflict_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_lds_bank_conflict"}[5m]) > 0))
      - record: gpu:amdgpu_sq_thread_cycles_valu_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_thread_cycles_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_thread_cycles_valu"}[5m]) > 0))
      - record: gpu:amdgpu_sq_valu_mfma_busy_cycles_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_valu_mfma_busy_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_valu_mfma_busy_cycles"}[5m]) > 0))
      - record: gpu:amdgpu_sq_wait_any_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_wait_any_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_wait_any"}[5m]) > 0))
      - record: gpu:amdgpu_sq_wave_cycles_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_wave_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_wave_cycles"}[5m]) > 0))
      - record: gpu:amdgpu_sq_waves_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_waves_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_waves"}[5m]) > 0))
      - record: gpu:amdgpu_sqc_lds_bank_conflict_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sqc_lds_bank_conflict_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sqc_lds_bank_conflict"}[5m]) > 0))
      - record: gpu:amdgpu_sqc_lds_idx_active_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sqc_lds_idx_active_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sqc_lds_idx_active"}[5m]) > 0))
      - record: gpu:amdgpu_ta_busy_events:peak_rate5m
        expr: |-
          (max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_ta_busy_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_ta_busy_total) / amdgpu_compute_units, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="ta_busy"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_bubble_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_bubble_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_bubble"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_128b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_128b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_32b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_rdreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_rdreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_wrreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea0_wrreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea1_rdreq_32b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq_32b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea1_rdreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea1_wrreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea1_wrreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq_32b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea_rdreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq_64b"}[5m]) > 0))
      - record: gpu:amdgpu_tcc_ea_wrreq_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq"}[5m]) > 0))
      - record: gpu:amdgpu_tcp_req_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcp_req_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcp_req"}[5m]) > 0))
      - record: gpu:amdgpu_tcp_req_miss_events:rate5m
        expr: |-
          (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcp_req_miss_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcp_req_miss"}[5m]) > 0))
      - record: gpu:amdgpu_peak_flops_f64:per_second
        expr: |-
          256 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a|gfx942"}
          or
          128 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_peak_flops_f32:per_second
        expr: |-
          256 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a|gfx942|gfx950"}
      - record: gpu:amdgpu_peak_flops_f16:per_second
        expr: |-
          1024 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a"}
          or
          2048 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          4096 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_peak_flops_bf16:per_second
        expr: |-
          1024 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a"}
          or
          2048 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          4096 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_peak_flops_f8:per_second
        expr: |-
          4096 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          8192 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_peak_ops_i8:per_second
        expr: |-
          1024 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a"}
          or
          4096 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          8192 * amdgpu_compute_units * amdgpu_max_clock_hertz > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_peak_mem_traffic:per_second
        expr: |-
          2 * amdgpu_memory_bus_width / 8 * amdgpu_max_memory_clock_hertz
            / on (job, instance, gpu) group_left () count by (job, instance, gpu) (amdgpu_info) > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90[068a]"}
          or
          4 * amdgpu_memory_bus_width / 8 * amdgpu_max_memory_clock_hertz
            / on (job, instance, gpu) group_left () count by (job, instance, gpu) (amdgpu_info) > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
          or
          16 * amdgpu_memory_bus_width / 8 * amdgpu_max_memory_clock_hertz
            / on (job, instance, gpu) group_left () count by (job, instance, gpu) (amdgpu_info) > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx103[012]|gfx110[012]|gfx120."}
          or
          8 * amdgpu_memory_bus_width / 8 * amdgpu_max_memory_clock_hertz
            / on (job, instance, gpu) group_left () count by (job, instance, gpu) (amdgpu_info) > 0
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1151"}
      - record: gpu:amdgpu_peak_mem_read:per_second
        expr: |-
          gpu:amdgpu_peak_mem_traffic:per_second > 0
      - record: gpu:amdgpu_peak_mem_write:per_second
        expr: |-
          gpu:amdgpu_peak_mem_traffic:per_second > 0
      - record: gpu:amdgpu_gpu_busy:rate5m
        expr: |-
          clamp_min((rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m])), 0) < Inf
      - record: gpu:amdgpu_cu_busy:rate5m
        expr: |-
          clamp_min((rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]))
            * gpu:amdgpu_sq_busy_cu_cycles_events:rate5m
            / (amdgpu_compute_units * clamp_min(gpu:amdgpu_grbm_busy_events:peak_rate5m, 1)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx908|gfx90a|gfx942|gfx950"}
          or
          clamp_min((rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]))
            * gpu:amdgpu_sq_busy_cycles_events:rate5m
            / (amdgpu_simds / 4 * clamp_min(gpu:amdgpu_grbm_busy_events:peak_rate5m, 1)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[12].*"}
      - record: gpu:amdgpu_occupancy:rate5m
        expr: |-
          clamp_min(4 / 32 * gpu:amdgpu_sq_wave_cycles_events:rate5m
            / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx908|gfx90a|gfx942|gfx950"}
          or
          clamp_min(1 / 32 * gpu:amdgpu_sq_wave_cycles_events:rate5m
            / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[012].*"}
      - record: gpu:amdgpu_valu_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_active_inst_valu_events:rate5m
            / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
          or
          clamp_min(gpu:amdgpu_sq_inst_cycles_valu_events:rate5m
            / (amdgpu_simds / 4 * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_valu_lane_use:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_thread_cycles_valu_events:rate5m / (64 * gpu:amdgpu_sq_active_inst_valu_events:rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
      - record: gpu:amdgpu_salu_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_inst_cycles_salu_events:rate5m
            / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
      - record: gpu:amdgpu_mfma_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_valu_mfma_busy_cycles_events:rate5m
            / (amdgpu_simds * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
      - record: gpu:amdgpu_ta_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_ta_busy_events:peak_rate5m / gpu:amdgpu_grbm_busy_events:peak_rate5m, 0) < Inf
      - record: gpu:amdgpu_cpc_stall:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_cpc_stall_events:rate5m / gpu:amdgpu_cpc_busy_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_wave_wait:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_wait_any_events:rate5m / gpu:amdgpu_sq_wave_cycles_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[012].*"}
      - record: gpu:amdgpu_lds_bank_conflict:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_lds_bank_conflict_events:rate5m
            / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
          or
          clamp_min(gpu:amdgpu_sqc_lds_bank_conflict_events:rate5m / gpu:amdgpu_sqc_lds_idx_active_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[012].*"}
      - record: gpu:amdgpu_l0_hit:rate5m
        expr: |-
          clamp_min(1 - gpu:amdgpu_tcp_req_miss_events:rate5m / gpu:amdgpu_tcp_req_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_l2_hit:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_gl2c_hit_events:rate5m
            / (gpu:amdgpu_gl2c_hit_events:rate5m + gpu:amdgpu_gl2c_miss_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_mem_read:rate5m
        expr: |-
          clamp_min(64 * gpu:amdgpu_tcc_ea_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m
            + 64 * gpu:amdgpu_tcc_ea1_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea1_rdreq_32b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m
            + 64 * gpu:amdgpu_tcc_bubble_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m
            + 64 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m
            + 96 * gpu:amdgpu_gl2c_ea_rdreq_96b_events:rate5m
            + 128 * gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m
            + 128 * gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m
            + 256 * gpu:amdgpu_gl2c_ea_rdreq_256b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_mem_read_by_size:rate5m
        expr: |-
          clamp_min(32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_tcc_ea0_rdreq_64b_events:rate5m
            + 128 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_mem_read_at_most:rate5m
        expr: |-
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m + 64 * gpu:amdgpu_tcc_bubble_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m + 64 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_mem_write:rate5m
        expr: |-
          clamp_min(32 * gpu:amdgpu_tcc_ea_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(32 * gpu:amdgpu_tcc_ea_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m
            + 32 * gpu:amdgpu_tcc_ea1_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea1_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(32 * gpu:amdgpu_tcc_ea0_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea0_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_mc_wrreq_events:rate5m + 32 * gpu:amdgpu_gl2c_ea_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
      - record: gpu:amdgpu_mem_traffic:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mem_read:rate5m + gpu:amdgpu_mem_write:rate5m, 0) < Inf
          or
          clamp_min(gpu:amdgpu_mem_read:rate5m, 0) < Inf
          or
          clamp_min(gpu:amdgpu_mem_read_at_most:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_flops_f8:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_f8_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_flops_f16:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_f16_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_flops_bf16:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_bf16_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_flops_f32:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_f32_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_flops_f64:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_f64_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_mfma_ops_i8:rate5m
        expr: |-
          clamp_min(512 * gpu:amdgpu_sq_insts_valu_mfma_mops_i8_events:rate5m, 0) < Inf
      - record: gpu:amdgpu_valu_flops_f16:rate5m
        expr: |-
          clamp_min(64
            * (2 * gpu:amdgpu_sq_insts_valu_fma_f16_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f16_events:rate5m
            + gpu:amdgpu_sq_insts_valu_mul_f16_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f16_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_valu_flops_f32:rate5m
        expr: |-
          clamp_min(64
            * (2 * gpu:amdgpu_sq_insts_valu_fma_f32_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f32_events:rate5m
            + gpu:amdgpu_sq_insts_valu_mul_f32_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f32_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_valu_flops_f64:rate5m
        expr: |-
          clamp_min(64
            * (2 * gpu:amdgpu_sq_insts_valu_fma_f64_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f64_events:rate5m
            + gpu:amdgpu_sq_insts_valu_mul_f64_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f64_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_flops_f64:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_flops_f64:rate5m + gpu:amdgpu_valu_flops_f64:rate5m, 0) < Inf
      - record: gpu:amdgpu_flops_f32:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_flops_f32:rate5m + gpu:amdgpu_valu_flops_f32:rate5m, 0) < Inf
      - record: gpu:amdgpu_flops_f16:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_flops_f16:rate5m + gpu:amdgpu_valu_flops_f16:rate5m, 0) < Inf
      - record: gpu:amdgpu_flops_bf16:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_flops_bf16:rate5m, 0) < Inf
      - record: gpu:amdgpu_flops_f8:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_flops_f8:rate5m, 0) < Inf
      - record: gpu:amdgpu_ops_i8:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mfma_ops_i8:rate5m, 0) < Inf
      - record: gpu:amdgpu_flops:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_f64:rate5m + gpu:amdgpu_flops_f32:rate5m + gpu:amdgpu_flops_f16:rate5m
            + gpu:amdgpu_flops_bf16:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a"}
          or
          clamp_min(gpu:amdgpu_flops_f64:rate5m + gpu:amdgpu_flops_f32:rate5m + gpu:amdgpu_flops_f16:rate5m
            + gpu:amdgpu_flops_bf16:rate5m + gpu:amdgpu_flops_f8:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
      - record: gpu:amdgpu_flops_per_byte:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops:rate5m / gpu:amdgpu_mem_traffic:rate5m, 0) < Inf
      - record: gpu:amdgpu_vector_use:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_active_inst_valu_events:rate5m / (amdgpu_compute_units * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
          or
          clamp_min(gpu:amdgpu_sq_insts_valu_events:rate5m / (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
          or
          clamp_min(gpu:amdgpu_sq_inst_cycles_valu_events:rate5m / (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_matrix_use:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_valu_mfma_busy_cycles_events:rate5m / (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
      - record: gpu:amdgpu_compute_use:rate5m
        expr: |-
          clamp_min((gpu:amdgpu_vector_use:rate5m > gpu:amdgpu_matrix_use:rate5m
            or gpu:amdgpu_matrix_use:rate5m and gpu:amdgpu_vector_use:rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a|gfx942|gfx950"}
          or
          clamp_min(gpu:amdgpu_vector_use:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90[068]|gfx1.*"}
      - record: gpu:amdgpu_mem_read_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mem_read:rate5m / gpu:amdgpu_peak_mem_read:per_second, 0) < Inf
      - record: gpu:amdgpu_mem_write_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mem_write:rate5m / gpu:amdgpu_peak_mem_write:per_second, 0) < Inf
      - record: gpu:amdgpu_mem_traffic_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_mem_traffic:rate5m / gpu:amdgpu_peak_mem_traffic:per_second, 0) < Inf
      - record: gpu:amdgpu_flops_f64_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_f64:rate5m / gpu:amdgpu_peak_flops_f64:per_second, 0) < Inf
      - record: gpu:amdgpu_flops_f32_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_f32:rate5m / gpu:amdgpu_peak_flops_f32:per_second, 0) < Inf
      - record: gpu:amdgpu_flops_f16_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_f16:rate5m / gpu:amdgpu_peak_flops_f16:per_second, 0) < Inf
      - record: gpu:amdgpu_flops_bf16_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_bf16:rate5m / gpu:amdgpu_peak_flops_bf16:per_second, 0) < Inf
      - record: gpu:amdgpu_flops_f8_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_flops_f8:rate5m / gpu:amdgpu_peak_flops_f8:per_second, 0) < Inf
      - record: gpu:amdgpu_ops_i8_of_peak:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_ops_i8:rate5m / gpu:amdgpu_peak_ops_i8:per_second, 0) < Inf
      - record: gpu:amdgpu_se_imbalance:rate5m
        expr: |-
          max without (xcc, se) (sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m])))
          / (avg without (xcc, se) (sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m]))) > 0) - 1
      - record: workload:amdgpu_occupancy:rate5m
        expr: |-
          clamp_min(4 / 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_wave_cycles_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_wave_cycles"}[5m]) > 0))
            / (amdgpu_compute_units
            * on (job, instance, gpu, partition) group_right () (max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_grbm_busy_total[5m]))
            * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_workload_grbm_busy_total)
            / on (job, instance, gpu, partition) group_left () amdgpu_xccs, 1)
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="grbm_busy"}[5m]) > 0))), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx908|gfx90a|gfx942|gfx950"}
          or
          clamp_min(1 / 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_wave_cycles_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_wave_cycles"}[5m]) > 0))
            / (amdgpu_compute_units
            * on (job, instance, gpu, partition) group_right () (max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_grbm_busy_total[5m]))
            * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_workload_grbm_busy_total)
            / on (job, instance, gpu, partition) group_left () amdgpu_xccs, 1)
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="grbm_busy"}[5m]) > 0))), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[012].*"}
      - record: workload:amdgpu_l2_hit:rate5m
        expr: |-
          clamp_min((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_hit_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_hit"}[5m]) > 0))
            / ((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_hit_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_hit"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_miss_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_miss"}[5m]) > 0))), 0) < Inf
      - record: workload:amdgpu_mem_read:rate5m
        expr: |-
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq"}[5m]) > 0))
            - 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq_32b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq"}[5m]) > 0))
            - 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq_32b"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea1_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq"}[5m]) > 0))
            - 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea1_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq_32b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0))
            - 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_32b"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_bubble_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_bubble"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0))
            - 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_32b"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_128b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_128b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
          or
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_32b"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_64b"}[5m]) > 0))
            + 96
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_96b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_96b"}[5m]) > 0))
            + 128
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_128b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_128b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
          or
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_32b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_32b"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_64b"}[5m]) > 0))
            + 128
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_128b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_128b"}[5m]) > 0))
            + 256
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_rdreq_256b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_256b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: workload:amdgpu_mem_read_at_most:rate5m
        expr: |-
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_bubble_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_bubble"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0))
            + 64
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_rdreq_128b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_128b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: workload:amdgpu_mem_write:rate5m
        expr: |-
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_wrreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_wrreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq_64b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_wrreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea_wrreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq_64b"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea1_wrreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea1_wrreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq_64b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_wrreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_tcc_ea0_wrreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq_64b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
          or
          clamp_min(32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_mc_wrreq_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_mc_wrreq"}[5m]) > 0))
            + 32
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_gl2c_ea_wrreq_64b_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="gl2c_ea_wrreq_64b"}[5m]) > 0)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
      - record: workload:amdgpu_mem_traffic:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mem_read:rate5m + workload:amdgpu_mem_write:rate5m, 0) < Inf
          or
          clamp_min(workload:amdgpu_mem_read:rate5m, 0) < Inf
          or
          clamp_min(workload:amdgpu_mem_read_at_most:rate5m, 0) < Inf
      - record: workload:amdgpu_mfma_flops_f8:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_f8_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f8"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_mfma_flops_f16:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_f16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f16"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_mfma_flops_bf16:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_bf16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_bf16"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_mfma_flops_f32:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_f32_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f32"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_mfma_flops_f64:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_f64_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f64"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_mfma_ops_i8:rate5m
        expr: |-
          clamp_min(512
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mfma_mops_i8_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_i8"}[5m]) > 0)), 0) < Inf
      - record: workload:amdgpu_valu_flops_f16:rate5m
        expr: |-
          clamp_min(64
            * (2
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_fma_f16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f16"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_add_f16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f16"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mul_f16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f16"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_trans_f16_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f16"}[5m]) > 0))), 0) < Inf
      - record: workload:amdgpu_valu_flops_f32:rate5m
        expr: |-
          clamp_min(64
            * (2
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_fma_f32_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f32"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_add_f32_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f32"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mul_f32_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f32"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_trans_f32_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f32"}[5m]) > 0))), 0) < Inf
      - record: workload:amdgpu_valu_flops_f64:rate5m
        expr: |-
          clamp_min(64
            * (2
            * (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_fma_f64_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f64"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_add_f64_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f64"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_mul_f64_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f64"}[5m]) > 0))
            + (sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_trans_f64_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f64"}[5m]) > 0))), 0) < Inf
      - record: workload:amdgpu_flops_f64:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_flops_f64:rate5m + workload:amdgpu_valu_flops_f64:rate5m, 0) < Inf
      - record: workload:amdgpu_flops_f32:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_flops_f32:rate5m + workload:amdgpu_valu_flops_f32:rate5m, 0) < Inf
      - record: workload:amdgpu_flops_f16:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_flops_f16:rate5m + workload:amdgpu_valu_flops_f16:rate5m, 0) < Inf
      - record: workload:amdgpu_flops_bf16:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_flops_bf16:rate5m, 0) < Inf
      - record: workload:amdgpu_flops_f8:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_flops_f8:rate5m, 0) < Inf
      - record: workload:amdgpu_ops_i8:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mfma_ops_i8:rate5m, 0) < Inf
      - record: workload:amdgpu_flops:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_f64:rate5m + workload:amdgpu_flops_f32:rate5m
            + workload:amdgpu_flops_f16:rate5m + workload:amdgpu_flops_bf16:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a"}
          or
          clamp_min(workload:amdgpu_flops_f64:rate5m + workload:amdgpu_flops_f32:rate5m
            + workload:amdgpu_flops_f16:rate5m + workload:amdgpu_flops_bf16:rate5m
            + workload:amdgpu_flops_f8:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
      - record: workload:amdgpu_flops_per_byte:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops:rate5m / workload:amdgpu_mem_traffic:rate5m, 0) < Inf
      - record: workload:amdgpu_vector_use:rate5m
        expr: |-
          clamp_min((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_active_inst_valu_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_active_inst_valu"}[5m]) > 0))
            / on (job, instance, gpu, partition) group_left () (amdgpu_compute_units * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
          or
          clamp_min((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_insts_valu_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_insts_valu"}[5m]) > 0))
            / on (job, instance, gpu, partition) group_left () (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
          or
          clamp_min((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_inst_cycles_valu_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_inst_cycles_valu"}[5m]) > 0))
            / on (job, instance, gpu, partition) group_left () (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: workload:amdgpu_matrix_use:rate5m
        expr: |-
          clamp_min((sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_workload_sq_valu_mfma_busy_cycles_total[5m]))
            / on (job, instance, gpu, partition) group_left () (rate(amdgpu_event_seconds_total{event="sq_valu_mfma_busy_cycles"}[5m]) > 0))
            / on (job, instance, gpu, partition) group_left () (amdgpu_simds * amdgpu_max_clock_hertz), 0) < Inf
      - record: workload:amdgpu_compute_use:rate5m
        expr: |-
          clamp_min((workload:amdgpu_vector_use:rate5m > workload:amdgpu_matrix_use:rate5m
            or workload:amdgpu_matrix_use:rate5m and workload:amdgpu_vector_use:rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90a|gfx942|gfx950"}
          or
          clamp_min(workload:amdgpu_vector_use:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx90[068]|gfx1.*"}
      - record: workload:amdgpu_mem_read_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mem_read:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_mem_read:per_second, 0) < Inf
      - record: workload:amdgpu_mem_write_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mem_write:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_mem_write:per_second, 0) < Inf
      - record: workload:amdgpu_mem_traffic_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_mem_traffic:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_mem_traffic:per_second, 0) < Inf
      - record: workload:amdgpu_flops_f64_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_f64:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_flops_f64:per_second, 0) < Inf
      - record: workload:amdgpu_flops_f32_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_f32:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_flops_f32:per_second, 0) < Inf
      - record: workload:amdgpu_flops_f16_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_f16:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_flops_f16:per_second, 0) < Inf
      - record: workload:amdgpu_flops_bf16_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_bf16:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_flops_bf16:per_second, 0) < Inf
      - record: workload:amdgpu_flops_f8_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_flops_f8:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_flops_f8:per_second, 0) < Inf
      - record: workload:amdgpu_ops_i8_of_peak:rate5m
        expr: |-
          clamp_min(workload:amdgpu_ops_i8:rate5m
            / on (job, instance, gpu, partition) group_left () gpu:amdgpu_peak_ops_i8:per_second, 0) < Inf
