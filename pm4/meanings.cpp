#include "pm4/meanings.h"

#include <algorithm>
#include <array>

namespace wavemeter::pm4 {
namespace {

struct Meaning {
  std::string_view event;
  std::string_view unit;
  std::string_view text;
};

// clang-format off
constexpr auto kMeanings = std::to_array<Meaning>({
    {"grbm_count", "cycles", "Cycles of the graphics clock, busy or not"},
    {"grbm_busy", "cycles", "Cycles in which any part of the graphics core had work, the command processor included"},
    {"cpc_busy", "cycles", "Cycles in which the compute command processor was working"},
    {"cpc_stall", "cycles", "Cycles in which the compute command processor was held up"},
    {"sq_waves", "waves", "Waves launched"},
    {"sq_busy_cycles", "cycles", "Cycles in which the sequencer held at least one wave"},
    {"sq_busy_cu_cycles", "cycles", "Cycles in which a CU held a wave, added over CUs"},
    {"sq_wave_cycles", "wave-cycles", "Time that waves were resident, added over waves; GFX9 counts in steps of 4 cycles"},
    {"sq_wait_any", "wave-cycles", "Time that waves spent waiting, added over waves; GFX9 counts in steps of 4 cycles"},
    {"sq_instructions", "instructions", "Instructions issued, of any kind"},
    {"sq_insts_valu", "instructions", "Vector ALU instructions issued"},
    {"sq_insts_salu", "instructions", "Scalar ALU instructions issued"},
    {"sq_active_inst_valu", "quad-cycles", "Time spent on vector ALU instructions, added over SIMDs"},
    {"sq_inst_cycles_valu", "cycles", "Time spent on vector ALU instructions, added over SIMDs"},
    {"sq_inst_cycles_salu", "quad-cycles", "Time spent on scalar ALU instructions"},
    {"sq_thread_cycles_valu", "lane-cycles", "Vector ALU time multiplied by the number of active lanes"},
    {"sq_lds_bank_conflict", "cycles", "Cycles that the local data share lost to bank conflicts"},
    {"sqc_lds_bank_conflict", "cycles", "Cycles that the local data share lost to bank conflicts"},
    {"sqc_lds_idx_active", "cycles", "Cycles that the local data share spent on indexed accesses"},
    {"sq_valu_mfma_busy_cycles", "cycles", "Cycles in which a matrix unit was working, added over SIMDs"},
    {"sq_insts_valu_mfma_mops_f8", "512-operations", "Matrix operations on 8-bit floats, in units of 512"},
    {"sq_insts_valu_mfma_mops_f16", "512-operations", "Matrix operations on 16-bit floats, in units of 512"},
    {"sq_insts_valu_mfma_mops_bf16", "512-operations", "Matrix operations on bfloat16, in units of 512"},
    {"sq_insts_valu_mfma_mops_f32", "512-operations", "Matrix operations on 32-bit floats, in units of 512"},
    {"sq_insts_valu_mfma_mops_f64", "512-operations", "Matrix operations on 64-bit floats, in units of 512"},
    {"sq_insts_valu_mfma_mops_i8", "512-operations", "Matrix operations on 8-bit integers, in units of 512"},
    {"sq_insts_valu_fma_f16", "instructions", "Vector multiply-adds of 16-bit floats"},
    {"sq_insts_valu_add_f16", "instructions", "Vector additions and subtractions of 16-bit floats"},
    {"sq_insts_valu_mul_f16", "instructions", "Vector multiplications of 16-bit floats"},
    {"sq_insts_valu_trans_f16", "instructions", "Vector transcendental functions of 16-bit floats"},
    {"sq_insts_valu_fma_f32", "instructions", "Vector multiply-adds of 32-bit floats"},
    {"sq_insts_valu_add_f32", "instructions", "Vector additions and subtractions of 32-bit floats"},
    {"sq_insts_valu_mul_f32", "instructions", "Vector multiplications of 32-bit floats"},
    {"sq_insts_valu_trans_f32", "instructions", "Vector transcendental functions of 32-bit floats"},
    {"sq_insts_valu_fma_f64", "instructions", "Vector multiply-adds of 64-bit floats"},
    {"sq_insts_valu_add_f64", "instructions", "Vector additions and subtractions of 64-bit floats"},
    {"sq_insts_valu_mul_f64", "instructions", "Vector multiplications of 64-bit floats"},
    {"sq_insts_valu_trans_f64", "instructions", "Vector transcendental functions of 64-bit floats"},
    {"ta_busy", "cycles", "Cycles in which a CU's vector memory address unit was working"},
    {"ta_total_wavefronts", "wavefronts", "Wave-wide memory instructions that the address unit handled"},
    {"tcp_req", "requests", "Requests to a CU's vector L0 cache"},
    {"tcp_req_miss", "requests", "Requests that missed a CU's vector L0 cache"},
    {"gl2c_hit", "requests", "Requests that hit the L2 cache"},
    {"gl2c_miss", "requests", "Requests that missed the L2 cache"},
    {"gl2c_ea_rdreq", "requests", "Reads from L2 to memory, of any size"},
    {"gl2c_ea_rdreq_32b", "requests", "32-byte reads from L2 to memory"},
    {"gl2c_ea_rdreq_64b", "requests", "64-byte reads from L2 to memory"},
    {"gl2c_ea_rdreq_96b", "requests", "96-byte reads from L2 to memory"},
    {"gl2c_ea_rdreq_128b", "requests", "128-byte reads from L2 to memory"},
    {"gl2c_ea_rdreq_256b", "requests", "256-byte reads from L2 to memory"},
    {"gl2c_ea_wrreq", "requests", "Writes from L2 to memory, of any size"},
    {"gl2c_ea_wrreq_64b", "requests", "64-byte writes from L2 to memory"},
    {"gl2c_mc_rdreq", "requests", "Reads from L2 to memory, of any size"},
    {"gl2c_mc_wrreq", "requests", "Writes from L2 to memory, of 32 or 64 bytes"},
    {"tcc_ea_rdreq", "requests", "Reads from L2 to memory, of 32 or 64 bytes"},
    {"tcc_ea_rdreq_32b", "requests", "32-byte reads from L2 to memory"},
    {"tcc_ea_wrreq", "requests", "Writes from L2 to memory, of 32 or 64 bytes"},
    {"tcc_ea_wrreq_64b", "requests", "64-byte writes from L2 to memory"},
    {"tcc_ea0_rdreq", "requests", "Reads from L2 to memory, of 32, 64 or 128 bytes"},
    {"tcc_ea0_rdreq_32b", "requests", "32-byte reads from L2 to memory"},
    {"tcc_ea0_rdreq_64b", "requests", "64-byte reads from L2 to memory"},
    {"tcc_ea0_rdreq_128b", "requests", "128-byte reads from L2 to memory"},
    {"tcc_bubble", "requests", "On gfx942 alone, 128-byte reads from L2 to memory"},
    {"tcc_ea0_wrreq", "requests", "Writes from L2 to memory, of 32 or 64 bytes"},
    {"tcc_ea0_wrreq_64b", "requests", "64-byte writes from L2 to memory"},
    {"tcc_ea1_rdreq", "requests", "Reads through a channel's second memory port, of 32 or 64 bytes"},
    {"tcc_ea1_rdreq_32b", "requests", "32-byte reads through a channel's second memory port"},
    {"tcc_ea1_wrreq", "requests", "Writes through a channel's second memory port, of 32 or 64 bytes"},
    {"tcc_ea1_wrreq_64b", "requests", "64-byte writes through a channel's second memory port"},
});
// clang-format on

Meaning find_meaning(std::string_view event) {
  const auto* found = std::ranges::find(kMeanings, event, &Meaning::event);
  return found == kMeanings.end() ? Meaning{.unit = "events"} : *found;
}

}  // namespace

std::string_view meaning_of(std::string_view event) { return find_meaning(event).text; }

std::string_view unit_of(std::string_view event) { return find_meaning(event).unit; }

}  // namespace wavemeter::pm4
