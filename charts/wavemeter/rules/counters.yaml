# Generated from dashboards/src/formulas.ts by `npm run generate`.
# Each event is divided by the time for which it was counted, so that events from different passes can be combined.
groups:
  - name: wavemeter-counters
    rules:
      - record: gpu:amdgpu_cpc_busy_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_cpc_busy_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="cpc_busy"}[5m]) > 0)
      - record: gpu:amdgpu_cpc_stall_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_cpc_stall_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="cpc_stall"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_128b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_128b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_rdreq_256b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_256b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_256b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_32b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_rdreq_96b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_rdreq_96b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_rdreq_96b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_ea_wrreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_ea_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_ea_wrreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_hit_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_hit_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_hit"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_mc_wrreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_mc_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_mc_wrreq"}[5m]) > 0)
      - record: gpu:amdgpu_gl2c_miss_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_gl2c_miss_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="gl2c_miss"}[5m]) > 0)
      - record: gpu:amdgpu_sq_active_inst_valu_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_active_inst_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_active_inst_valu"}[5m]) > 0)
      - record: gpu:amdgpu_sq_busy_cu_cycles_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_busy_cu_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_busy_cu_cycles"}[5m]) > 0)
      - record: gpu:amdgpu_sq_busy_cycles_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_busy_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_busy_cycles"}[5m]) > 0)
      - record: gpu:amdgpu_sq_inst_cycles_salu_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_inst_cycles_salu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_inst_cycles_salu"}[5m]) > 0)
      - record: gpu:amdgpu_sq_inst_cycles_valu_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_inst_cycles_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_inst_cycles_valu"}[5m]) > 0)
      - record: gpu:amdgpu_sq_instructions_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_instructions_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_instructions"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_add_f16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_add_f32_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f32"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_add_f64_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_add_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_add_f64"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_fma_f16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_fma_f32_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f32"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_fma_f64_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_fma_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_fma_f64"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_bf16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_bf16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_bf16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f32_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f32"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f64_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f64"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_f8_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_f8_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_f8"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mfma_mops_i8_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mfma_mops_i8_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mfma_mops_i8"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mul_f16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mul_f32_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f32"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_mul_f64_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_mul_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_mul_f64"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_trans_f16_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f16_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f16"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_trans_f32_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f32_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f32"}[5m]) > 0)
      - record: gpu:amdgpu_sq_insts_valu_trans_f64_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_insts_valu_trans_f64_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_insts_valu_trans_f64"}[5m]) > 0)
      - record: gpu:amdgpu_sq_lds_bank_conflict_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_lds_bank_conflict_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_lds_bank_conflict"}[5m]) > 0)
      - record: gpu:amdgpu_sq_thread_cycles_valu_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_thread_cycles_valu_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_thread_cycles_valu"}[5m]) > 0)
      - record: gpu:amdgpu_sq_valu_mfma_busy_cycles_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_valu_mfma_busy_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_valu_mfma_busy_cycles"}[5m]) > 0)
      - record: gpu:amdgpu_sq_wait_any_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_wait_any_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_wait_any"}[5m]) > 0)
      - record: gpu:amdgpu_sq_wave_cycles_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_wave_cycles_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_wave_cycles"}[5m]) > 0)
      - record: gpu:amdgpu_sq_waves_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sq_waves_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sq_waves"}[5m]) > 0)
      - record: gpu:amdgpu_sqc_lds_bank_conflict_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sqc_lds_bank_conflict_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sqc_lds_bank_conflict"}[5m]) > 0)
      - record: gpu:amdgpu_sqc_lds_idx_active_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_sqc_lds_idx_active_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="sqc_lds_idx_active"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_bubble_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_bubble_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_bubble"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_rdreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_128b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_128b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_32b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_rdreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_rdreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_rdreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_wrreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea0_wrreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea0_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea0_wrreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea1_rdreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea1_rdreq_32b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_rdreq_32b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea1_wrreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea1_wrreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea1_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea1_wrreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea_rdreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_rdreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_rdreq_32b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_rdreq_32b"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea_wrreq_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_wrreq_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq"}[5m]) > 0)
      - record: gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcc_ea_wrreq_64b_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcc_ea_wrreq_64b"}[5m]) > 0)
      - record: gpu:amdgpu_tcp_req_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcp_req_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcp_req"}[5m]) > 0)
      - record: gpu:amdgpu_tcp_req_miss_events:rate5m
        expr: |-
          sum without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_tcp_req_miss_total[5m]))
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="tcp_req_miss"}[5m]) > 0)
      - record: gpu:amdgpu_grbm_busy_events:peak_rate5m
        expr: |-
          max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_grbm_busy_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_grbm_busy_total) / amdgpu_xccs, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="grbm_busy"}[5m]) > 0)
      - record: gpu:amdgpu_grbm_count_events:peak_rate5m
        expr: |-
          max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_grbm_count_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_grbm_count_total) / amdgpu_xccs, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="grbm_count"}[5m]) > 0)
      - record: gpu:amdgpu_ta_busy_events:peak_rate5m
        expr: |-
          max without (xcc, se, sa, wgp, cu, channel) (rate(amdgpu_ta_busy_total[5m]))
          * clamp_max(count without (xcc, se, sa, wgp, cu, channel) (amdgpu_ta_busy_total) / amdgpu_compute_units, 1)
          / ignoring (event) (rate(amdgpu_event_seconds_total{event="ta_busy"}[5m]) > 0)
      - record: gpu:amdgpu_gpu_busy:rate5m
        expr: |-
          clamp_min(rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]), 0) < Inf
      - record: gpu:amdgpu_occupancy:rate5m
        expr: |-
          clamp_min(4 / 32 * gpu:amdgpu_sq_wave_cycles_events:rate5m / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx908|gfx90a|gfx942|gfx950"}
          or
          clamp_min(1 / 32 * gpu:amdgpu_sq_wave_cycles_events:rate5m / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[012].*"}
      - record: gpu:amdgpu_cu_busy:rate5m
        expr: |-
          clamp_min(rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]) * gpu:amdgpu_sq_busy_cu_cycles_events:rate5m / (amdgpu_compute_units * clamp_min(gpu:amdgpu_grbm_busy_events:peak_rate5m, 1)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx908|gfx90a|gfx942|gfx950"}
          or
          clamp_min(rate(amdgpu_busy_seconds_total[5m]) / rate(amdgpu_busy_measured_seconds_total[5m]) * gpu:amdgpu_sq_busy_cycles_events:rate5m / (amdgpu_simds / 4 * clamp_min(gpu:amdgpu_grbm_busy_events:peak_rate5m, 1)), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[12].*"}
      - record: gpu:amdgpu_valu_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_active_inst_valu_events:rate5m / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
          or
          clamp_min(gpu:amdgpu_sq_inst_cycles_valu_events:rate5m / (amdgpu_simds / 4 * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_valu_lane_use:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_thread_cycles_valu_events:rate5m / (64 * gpu:amdgpu_sq_active_inst_valu_events:rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
      - record: gpu:amdgpu_salu_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_inst_cycles_salu_events:rate5m / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx9.*"}
      - record: gpu:amdgpu_mfma_busy:rate5m
        expr: |-
          clamp_min(gpu:amdgpu_sq_valu_mfma_busy_cycles_events:rate5m / (amdgpu_simds * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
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
          clamp_min(gpu:amdgpu_sq_lds_bank_conflict_events:rate5m / (amdgpu_compute_units * gpu:amdgpu_grbm_busy_events:peak_rate5m), 0) < Inf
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
          clamp_min(gpu:amdgpu_gl2c_hit_events:rate5m / (gpu:amdgpu_gl2c_hit_events:rate5m + gpu:amdgpu_gl2c_miss_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_mem_read:rate5m
        expr: |-
          clamp_min(64 * gpu:amdgpu_tcc_ea_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_tcc_ea1_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea1_rdreq_32b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_tcc_bubble_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m - 32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m + 96 * gpu:amdgpu_gl2c_ea_rdreq_96b_events:rate5m + 128 * gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_ea_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_gl2c_ea_rdreq_64b_events:rate5m + 128 * gpu:amdgpu_gl2c_ea_rdreq_128b_events:rate5m + 256 * gpu:amdgpu_gl2c_ea_rdreq_256b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx12.*"}
      - record: gpu:amdgpu_mem_read_at_most:rate5m
        expr: |-
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m + 64 * gpu:amdgpu_tcc_bubble_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942"}
          or
          clamp_min(64 * gpu:amdgpu_tcc_ea0_rdreq_events:rate5m + 64 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_mem_read_by_size:rate5m
        expr: |-
          clamp_min(32 * gpu:amdgpu_tcc_ea0_rdreq_32b_events:rate5m + 64 * gpu:amdgpu_tcc_ea0_rdreq_64b_events:rate5m + 128 * gpu:amdgpu_tcc_ea0_rdreq_128b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx950"}
      - record: gpu:amdgpu_mem_write:rate5m
        expr: |-
          clamp_min(32 * gpu:amdgpu_tcc_ea_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx900|gfx908|gfx90a"}
          or
          clamp_min(32 * gpu:amdgpu_tcc_ea_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea_wrreq_64b_events:rate5m + 32 * gpu:amdgpu_tcc_ea1_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea1_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx906"}
          or
          clamp_min(32 * gpu:amdgpu_tcc_ea0_wrreq_events:rate5m + 32 * gpu:amdgpu_tcc_ea0_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx942|gfx950"}
          or
          clamp_min(32 * gpu:amdgpu_gl2c_mc_wrreq_events:rate5m + 32 * gpu:amdgpu_gl2c_ea_wrreq_64b_events:rate5m, 0) < Inf
            and on (job, instance, gpu, partition) amdgpu_info{target=~"gfx1[01].*"}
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
          clamp_min(64 * (2 * gpu:amdgpu_sq_insts_valu_fma_f16_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f16_events:rate5m + gpu:amdgpu_sq_insts_valu_mul_f16_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f16_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_valu_flops_f32:rate5m
        expr: |-
          clamp_min(64 * (2 * gpu:amdgpu_sq_insts_valu_fma_f32_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f32_events:rate5m + gpu:amdgpu_sq_insts_valu_mul_f32_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f32_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_valu_flops_f64:rate5m
        expr: |-
          clamp_min(64 * (2 * gpu:amdgpu_sq_insts_valu_fma_f64_events:rate5m + gpu:amdgpu_sq_insts_valu_add_f64_events:rate5m + gpu:amdgpu_sq_insts_valu_mul_f64_events:rate5m + gpu:amdgpu_sq_insts_valu_trans_f64_events:rate5m), 0) < Inf
      - record: gpu:amdgpu_se_imbalance:rate5m
        expr: |-
          max without (xcc, se) (sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m])))
          / (avg without (xcc, se) (sum without (sa, wgp, cu) (rate(amdgpu_sq_busy_cycles_total{se!=""}[5m]))) > 0) - 1
