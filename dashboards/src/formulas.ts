// Quantities derived from counters. The formulas are AMD's (rocprofiler-sdk's counter_defs.yaml), carried over to
// neighbouring targets where AMD gives none.
//
// In an expression, $event is that event's rate over the whole GPU, $event.peak is its rate in the busiest unit, and
// CUS and SIMDS are the GPU's sizes. BUSY is the share of the time in which it was busy. AMD divides by all cycles
// instead, which overstates that share, since the clock falls when there is no work.

export interface Formula {
  /** Recorded as gpu:amdgpu_NAME:rate5m. */
  name: string;
  /** By a pattern of targets, or "all". */
  byTarget: Record<string, string>;
}

const ALL = "all";
const GFX9 = "gfx9.*";
const RDNA = "gfx1[012].*";
const RDNA2_AND_3 = "gfx1[01].*";
const RDNA3_AND_4 = "gfx1[12].*";
const GFX12 = "gfx12.*";
const CDNA = "gfx908|gfx90a|gfx942|gfx950";
const MI300 = "gfx942|gfx950";

const perBusyCuCycle = (count: string) => `${count} / (CUS * $grbm_busy.peak)`;
const shareOfTime = (cycles: string, units: string) => `BUSY * ${cycles} / (${units} * clamp_min($grbm_busy.peak, 1))`;
const readBytes = (port: string) => `64 * $tcc_${port}_rdreq - 32 * $tcc_${port}_rdreq_32b`;
const readBytesBySize = (port: string, sizes: number[]) =>
  sizes.map((size) => `${size} * $${port}_rdreq_${size}b`).join(" + ");
const writeBytes = (port: string) => `32 * $tcc_${port}_wrreq + 32 * $tcc_${port}_wrreq_64b`;

const matrixOperations = (type: string): Formula => ({
  name: type === "i8" ? "mfma_ops_i8" : `mfma_flops_${type}`,
  byTarget: { [ALL]: `512 * $sq_insts_valu_mfma_mops_${type}` },
});

const vectorOperations = (type: string): Formula => {
  const instructions = (kind: string) => `$sq_insts_valu_${kind}_${type}`;
  const others = ["add", "mul", "trans"].map(instructions).join(" + ");
  return { name: `valu_flops_${type}`, byTarget: { [ALL]: `64 * (2 * ${instructions("fma")} + ${others})` } };
};

export const formulas: Formula[] = [
  { name: "gpu_busy", byTarget: { [ALL]: "BUSY" } },
  {
    name: "occupancy",
    byTarget: {
      // 32 wave slots in a CU. On GFX9 the event ticks once in four cycles.
      [CDNA]: perBusyCuCycle("4 / 32 * $sq_wave_cycles"),
      [RDNA]: perBusyCuCycle("1 / 32 * $sq_wave_cycles"),
    },
  },
  {
    name: "cu_busy",
    byTarget: {
      [CDNA]: shareOfTime("$sq_busy_cu_cycles", "CUS"),
      [RDNA3_AND_4]: shareOfTime("$sq_busy_cycles", "SIMDS / 4"),
    },
  },
  {
    name: "valu_busy",
    byTarget: {
      [GFX9]: perBusyCuCycle("$sq_active_inst_valu"),
      [GFX12]: "$sq_inst_cycles_valu / (SIMDS / 4 * $grbm_busy.peak)",
    },
  },
  { name: "valu_lane_use", byTarget: { [GFX9]: "$sq_thread_cycles_valu / (64 * $sq_active_inst_valu)" } },
  { name: "salu_busy", byTarget: { [GFX9]: perBusyCuCycle("$sq_inst_cycles_salu") } },
  { name: "mfma_busy", byTarget: { [ALL]: "$sq_valu_mfma_busy_cycles / (SIMDS * $grbm_busy.peak)" } },
  { name: "ta_busy", byTarget: { [ALL]: "$ta_busy.peak / $grbm_busy.peak" } },
  { name: "cpc_stall", byTarget: { [ALL]: "$cpc_stall / $cpc_busy" } },
  { name: "wave_wait", byTarget: { [RDNA]: "$sq_wait_any / $sq_wave_cycles" } },
  {
    name: "lds_bank_conflict",
    byTarget: {
      [GFX9]: perBusyCuCycle("$sq_lds_bank_conflict"),
      [RDNA]: "$sqc_lds_bank_conflict / $sqc_lds_idx_active",
    },
  },
  { name: "l0_hit", byTarget: { [GFX12]: "1 - $tcp_req_miss / $tcp_req" } },
  { name: "l2_hit", byTarget: { [ALL]: "$gl2c_hit / ($gl2c_hit + $gl2c_miss)" } },
  {
    name: "mem_read",
    byTarget: {
      "gfx900|gfx908|gfx90a": readBytes("ea"),
      gfx906: `${readBytes("ea")} + ${readBytes("ea1")}`,
      // gfx942 counts its reads of 128 bytes as tcc_bubble.
      gfx942: `${readBytes("ea0")} + 64 * $tcc_bubble`,
      gfx950: `${readBytes("ea0")} + 64 * $tcc_ea0_rdreq_128b`,
      [RDNA2_AND_3]: readBytesBySize("gl2c_ea", [32, 64, 96, 128]),
      [GFX12]: readBytesBySize("gl2c_ea", [32, 64, 128, 256]),
    },
  },
  // The default events have no room for reads of 32 bytes, which this takes for 64.
  {
    name: "mem_read_at_most",
    byTarget: {
      gfx942: "64 * $tcc_ea0_rdreq + 64 * $tcc_bubble",
      gfx950: "64 * $tcc_ea0_rdreq + 64 * $tcc_ea0_rdreq_128b",
    },
  },
  {
    name: "mem_read_by_size",
    byTarget: { gfx950: readBytesBySize("tcc_ea0", [32, 64, 128]) },
  },
  {
    name: "mem_write",
    byTarget: {
      "gfx900|gfx908|gfx90a": writeBytes("ea"),
      gfx906: `${writeBytes("ea")} + ${writeBytes("ea1")}`,
      [MI300]: writeBytes("ea0"),
      [RDNA2_AND_3]: "32 * $gl2c_mc_wrreq + 32 * $gl2c_ea_wrreq_64b",
    },
  },
  ...["f8", "f16", "bf16", "f32", "f64", "i8"].map(matrixOperations),
  ...["f16", "f32", "f64"].map(vectorOperations),
];

/** Events whose rates are recorded although no formula needs them. */
export const plainTerms = ["$sq_waves", "$sq_instructions", "$sq_insts_valu", "$grbm_count.peak"];
