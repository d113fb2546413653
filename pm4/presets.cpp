#include "pm4/presets.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

constexpr std::string_view kMinimal = "grbm_count grbm_busy sq_waves sq_busy_cycles";
constexpr std::string_view kRdnaOccupancy = "grbm_count grbm_busy sq_waves sq_busy_cycles sq_wave_cycles sq_wait_any";
constexpr std::string_view kRdnaCompute =
    "grbm_count grbm_busy sq_waves sq_busy_cycles sq_insts_valu sq_inst_cycles_valu sq_insts_salu "
    "sqc_lds_bank_conflict sqc_lds_idx_active";
constexpr std::string_view kRdnaCache = "grbm_count grbm_busy sq_waves gl2c_hit gl2c_miss ta_busy tcp_req tcp_req_miss";

// Every preset has grbm_count and grbm_busy, which its ratios divide by, and sq_waves, which shows load.
constexpr std::array kPresets = {
    Preset{"default",
           "busy time, waves, instructions, ALU use and L2 hit rate, in one pass",
           {"grbm_count grbm_busy sq_waves sq_busy_cycles sq_instructions sq_insts_valu sq_wave_cycles "
            "sq_active_inst_valu sq_busy_cu_cycles sq_valu_mfma_busy_cycles gl2c_hit gl2c_miss "
            "tcc_ea_rdreq|tcc_ea0_rdreq tcc_ea_rdreq_32b|tcc_ea0_rdreq_128b|tcc_bubble cpc_busy cpc_stall ta_busy "
            "ta_total_wavefronts",
            "grbm_count grbm_busy sq_waves sq_busy_cycles sq_instructions sq_insts_valu gl2c_hit "
            "gl2c_miss gl2c_mc_rdreq gl2c_mc_wrreq cpc_busy cpc_stall ta_busy ta_total_wavefronts",
            "grbm_count grbm_busy sq_waves sq_busy_cycles sq_instructions sq_insts_valu sq_inst_cycles_valu gl2c_hit "
            "gl2c_miss gl2c_ea_rdreq gl2c_ea_wrreq cpc_busy cpc_stall ta_busy ta_total_wavefronts"}},
    Preset{"minimal",
           "busy time, waves and the balance among SEs, with the fewest series",
           {kMinimal, kMinimal, kMinimal}},
    Preset{"occupancy",
           "resident waves and how long they wait; from RDNA3 on it needs a very short window",
           {"grbm_count grbm_busy sq_waves sq_busy_cycles sq_busy_cu_cycles sq_wave_cycles sq_wait_any", kRdnaOccupancy,
            kRdnaOccupancy}},
    Preset{"compute",
           "vector, scalar and matrix unit use, active lanes and LDS bank conflicts",
           {"grbm_count grbm_busy sq_waves sq_busy_cycles sq_insts_valu sq_active_inst_valu sq_thread_cycles_valu "
            "sq_inst_cycles_salu sq_valu_mfma_busy_cycles sq_lds_bank_conflict",
            kRdnaCompute, kRdnaCompute}},
    Preset{"matrix",
           "matrix unit use and operations by number format, from MI200 on",
           {"grbm_count grbm_busy sq_waves sq_valu_mfma_busy_cycles sq_insts_valu_mfma_mops_f16 "
            "sq_insts_valu_mfma_mops_bf16 sq_insts_valu_mfma_mops_f32 sq_insts_valu_mfma_mops_f64 "
            "sq_insts_valu_mfma_mops_f8 sq_insts_valu_mfma_mops_i8"},
           "sq_valu_mfma_busy_cycles"},
    Preset{"flops",
           "vector floating-point operations by precision, from MI200 on",
           {"grbm_count grbm_busy sq_waves sq_insts_valu_fma_f32 sq_insts_valu_add_f32 sq_insts_valu_mul_f32 "
            "sq_insts_valu_trans_f32 sq_insts_valu_fma_f16 sq_insts_valu_add_f16 sq_insts_valu_mul_f16 "
            "sq_insts_valu_trans_f16 sq_insts_valu_fma_f64 sq_insts_valu_add_f64 sq_insts_valu_mul_f64 "
            "sq_insts_valu_trans_f64"},
           "sq_insts_valu_fma_f32"},
    Preset{"cache",
           "L2 hit rate, memory unit use and, on RDNA4, L0 hit rate",
           {"grbm_count grbm_busy sq_waves gl2c_hit gl2c_miss ta_busy", kRdnaCache, kRdnaCache}},
    Preset{"memory",
           "bytes read from and, except on RDNA4, written to memory",
           {"grbm_count grbm_busy sq_waves tcc_ea_rdreq|tcc_ea0_rdreq tcc_ea_rdreq_32b|tcc_ea0_rdreq_128b|tcc_bubble "
            "tcc_ea0_rdreq_32b tcc_ea1_rdreq tcc_ea1_rdreq_32b tcc_ea_wrreq|tcc_ea0_wrreq "
            "tcc_ea_wrreq_64b|tcc_ea0_wrreq_64b tcc_ea1_wrreq tcc_ea1_wrreq_64b",
            "grbm_count grbm_busy sq_waves gl2c_ea_rdreq_32b gl2c_ea_rdreq_64b gl2c_ea_rdreq_96b gl2c_ea_rdreq_128b "
            "gl2c_mc_wrreq gl2c_ea_wrreq_64b",
            "grbm_count grbm_busy sq_waves gl2c_ea_rdreq_32b gl2c_ea_rdreq_64b gl2c_ea_rdreq_128b gl2c_ea_rdreq_256b"}},
};

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(kPresets, to_lower(name), &Preset::name);
  return found == kPresets.end() ? nullptr : found;
}

std::vector<Event> events_of(const Target& target, const Preset& preset) {
  std::vector<Event> events;
  if (!find_event(target, preset.key_event)) return events;
  for (const std::string_view choices :
       split(preset.events.at(static_cast<size_t>(target.generation.event_family)), ' ')) {
    for (const std::string_view name : split(choices, '|')) {
      if (auto event = find_event(target, name)) {
        events.push_back(std::move(*event));
        break;
      }
    }
  }
  return events;
}

}  // namespace wavemeter::pm4
