#include "pm4/event_traits.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

// The first rule with a pattern that occurs in "<name>" applies.
struct StepRule {
  std::string_view patterns;
  uint32_t step;
};

// A WGP, or a GFX9 CU, has four SIMDs and room for at most 64 waves.
constexpr uint32_t kSimds = 4;
constexpr uint32_t kWaveSlots = 64;
constexpr uint32_t kLanes = 64;
constexpr uint32_t kUnitsPerEngine = 16;

constexpr std::string_view kOncePerClock = "<sq_cycles> <sq_busy_cycles> <sqg_cycles> <sqg_busy_cycles>";

constexpr std::array kShaderRules = {
    StepRule{"_wave_cycles> _level_waves> _wave_ready> <sq_wait_ <sq_active_inst_ _dwords>", kWaveSlots},
    StepRule{"item thread level accum flops iops mops bandwidth", kSimds * kLanes},
    StepRule{"<sp_", kSimds * 8},  // several operands of two instructions
    StepRule{"<sq_instructions> <sq_insts_vec32> <sq_insts_wave32> <sq_wave32_insts> <sq_wave64_insts>", kSimds * 2},
    StepRule{"<sq_waves <sqg_waves", 1},
    StepRule{"<", kSimds},
};

constexpr std::array kOtherRules = {
    StepRule{"level latency inflight", 4096},  // all that is in flight, each clock
    StepRule{"<grbm_ <cpc_ <cpf_ busy stall idle cycle", 1},
    StepRule{"<ta_ <tcp_", kLanes},
    StepRule{"<", 4},  // sectors or 32-byte pieces of a request
};

constexpr std::string_view kMovedByAnyLoad =
    "<grbm_count> <grbm_busy> <cpc_busy> <sq_cycles> <sq_busy_cycles> <sq_busy_cu_cycles> <sq_waves> <sq_wave_cycles> "
    "<sq_wait_any> <sq_instructions> <sq_insts_valu> <sq_insts_salu> <sq_active_inst_any> <sq_active_inst_valu> "
    "<sq_inst_cycles_valu> <sq_inst_cycles_salu> <sq_thread_cycles_valu> <sqg_cycles> <sqg_busy_cycles> <sqg_waves> "
    "<sqg_wave_cycles> <ta_busy> <ta_total_wavefronts> <tcp_req> <tcp_req_miss> <tcp_total_accesses> <gl2c_hit> "
    "<gl2c_miss> <gl2c_ea_rdreq> <gl2c_ea_wrreq> <gl2c_mc_rdreq> <gl2c_mc_wrreq> <tcc_cycle> <tcc_busy> <tcc_req> "
    "<tcc_ea_rdreq> <tcc_ea0_rdreq> "
    "<tcc_ea1_rdreq> <tcc_ea_wrreq> <tcc_ea0_wrreq> <tcc_ea1_wrreq>";

std::string bracketed(std::string_view event) { return "<" + std::string(event) + ">"; }

uint32_t step_by_rule(std::span<const StepRule> rules, const std::string& name) {
  const auto occurs = [&](std::string_view pattern) { return name.find(pattern) != std::string::npos; };
  return std::ranges::find_if(
             rules, [&](const StepRule& rule) { return std::ranges::any_of(split(rule.patterns, ' '), occurs); })
      ->step;
}

bool is_shader_block(const Block& block) { return block.name.starts_with("SQ"); }

uint32_t units_per_cell(const Block& block) { return block.scope == Scope::kEngine ? kUnitsPerEngine : 1; }

}  // namespace

uint32_t max_step_per_clock(const Block& block, std::string_view event) {
  const std::string name = bracketed(event);
  if (!is_shader_block(block)) return step_by_rule(kOtherRules, name);
  if (kOncePerClock.find(name) != std::string_view::npos) return 1;
  return step_by_rule(kShaderRules, name) * units_per_cell(block);
}

uint32_t max_step_of_unknown_event(const Block& block) {
  return is_shader_block(block) ? kWaveSlots * units_per_cell(block) : kOtherRules.front().step;
}

bool must_move_under_load(std::string_view event) {
  return kMovedByAnyLoad.find(bracketed(event)) != std::string_view::npos;
}

}  // namespace wavemeter::pm4
