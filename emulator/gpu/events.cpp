#include "emulator/gpu/events.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>

namespace emu {
namespace {

using enum Basis;

// Ids from rocprofiler-sdk's counter_defs.yaml and Linux's enum headers. The factors are invented.
// clang-format off
constexpr NamedEvent kEvents[] = {
  //                                    900 906 908 90a  942  950  10   11   12
  {"grbm_count",               kGrbm, {0,  0,  0,  0,   0,   0,   0,   0,   0},   kClock,      1},
  {"grbm_busy",                kGrbm, {2,  2,  2,  2,   2,   2,   2,   2,   2},   kBusyCycles, 1},
  {"cpc_busy",                 kCpc,  {-1, -1, 25, 25,  25,  25,  25,  25,  25},  kBusyCycles, 0.3},
  {"cpc_cpc_stat_idle",        kCpc,  {-1, -1, 26, 26,  26,  26,  26,  26,  26},  kIdleCycles, 1},
  {"cpc_stall",                kCpc,  {-1, -1, 27, 27,  27,  27,  27,  27,  27},  kBusyCycles, 0.04},
  {"cpf_cpf_stat_busy",        kCpf,  {-1, -1, 23, 23,  23,  23,  -1,  -1,  -1},  kBusyCycles, 0.2},
  {"cpf_cpf_stat_idle",        kCpf,  {-1, -1, 24, 24,  24,  24,  -1,  -1,  -1},  kIdleCycles, 1},
  {"sq_cycles",                kSq,   {2,  2,  2,  2,   2,   2,   2,   2,   2},   kClock,      1},
  {"sq_busy_cycles",           kSq,   {3,  3,  3,  3,   3,   3,   3,   3,   3},   kBusyCycles, 0.95},
  {"sq_waves",                 kSq,   {4,  4,  4,  4,   4,   4,   4,   4,   4},   kWaves,      1},
  {"sq_busy_cu_cycles",        kSq,   {-1, -1, 13, 13,  13,  13,  -1,  -1,  -1},  kBusyCycles, 2},
  {"sq_instructions",          kSq,   {25, 25, 25, 25,  25,  25,  49,  48,  39},  kWaves,      6000},
  {"sq_insts_valu",            kSq,   {26, 26, 26, 26,  26,  26,  64,  62,  50},  kWaves,      4000},
  {"sq_insts_salu",            kSq,   {30, 30, 31, 56,  60,  62,  60,  58,  46},  kWaves,      800},
  {"sq_insts_smem",            kSq,   {31, 31, 32, 57,  61,  63,  61,  59,  47},  kWaves,      120},
  {"sq_insts_lds",             kSq,   {34, 34, 35, 60,  65,  67,  59,  57,  45},  kWaves,      500},
  {"sq_insts_mfma",            kSq,   {-1, -1, 27, 52,  56,  58,  -1,  -1,  -1},  kWaves,      900},
  {"sq_insts_valu_add_f16",    kSq,   {-1, -1, -1, 27,  27,  27,  -1,  -1,  -1},  kWaves,      110},
  {"sq_insts_valu_mul_f16",    kSq,   {-1, -1, -1, 28,  28,  28,  -1,  -1,  -1},  kWaves,      90},
  {"sq_insts_valu_fma_f16",    kSq,   {-1, -1, -1, 29,  29,  29,  -1,  -1,  -1},  kWaves,      400},
  {"sq_insts_valu_trans_f16",  kSq,   {-1, -1, -1, 30,  30,  30,  -1,  -1,  -1},  kWaves,      15},
  {"sq_insts_valu_add_f32",    kSq,   {-1, -1, -1, 31,  31,  31,  -1,  -1,  -1},  kWaves,      300},
  {"sq_insts_valu_mul_f32",    kSq,   {-1, -1, -1, 32,  32,  32,  -1,  -1,  -1},  kWaves,      250},
  {"sq_insts_valu_fma_f32",    kSq,   {-1, -1, -1, 33,  33,  33,  -1,  -1,  -1},  kWaves,      1100},
  {"sq_insts_valu_trans_f32",  kSq,   {-1, -1, -1, 34,  34,  34,  -1,  -1,  -1},  kWaves,      40},
  {"sq_insts_valu_add_f64",    kSq,   {-1, -1, -1, 35,  35,  35,  -1,  -1,  -1},  kWaves,      25},
  {"sq_insts_valu_mul_f64",    kSq,   {-1, -1, -1, 36,  36,  36,  -1,  -1,  -1},  kWaves,      20},
  {"sq_insts_valu_fma_f64",    kSq,   {-1, -1, -1, 37,  37,  37,  -1,  -1,  -1},  kWaves,      60},
  {"sq_insts_valu_trans_f64",  kSq,   {-1, -1, -1, 38,  38,  38,  -1,  -1,  -1},  kWaves,      5},
  {"sq_insts_valu_mfma_mops_i8", kSq, {-1, -1, -1, 47,  49,  50,  -1,  -1,  -1},  kWaves,      900},
  {"sq_insts_valu_mfma_mops_f16", kSq, {-1, -1, -1, 48,  50,  51,  -1,  -1,  -1},  kWaves,      7000},
  {"sq_insts_valu_mfma_mops_bf16", kSq, {-1, -1, -1, 49,  51,  52,  -1,  -1,  -1},  kWaves,      5000},
  {"sq_insts_valu_mfma_mops_f32", kSq, {-1, -1, -1, 50,  52,  53,  -1,  -1,  -1},  kWaves,      400},
  {"sq_insts_valu_mfma_mops_f64", kSq, {-1, -1, -1, 51,  53,  54,  -1,  -1,  -1},  kWaves,      100},
  {"sq_insts_valu_mfma_mops_f8", kSq, {-1, -1, -1, -1,  55,  56,  -1,  -1,  -1},  kWaves,      2000},
  {"sq_wave_cycles",           kSq,   {-1, -1, 47, 74,  79,  95,  26,  24,  24},  kBusyCycles, 24},
  {"sq_wait_any",              kSq,   {-1, -1, 58, 85,  90,  106, 37,  35,  27},  kBusyCycles, 9},
  {"sq_wait_inst_any",         kSq,   {-1, -1, 61, 88,  93,  109, 28,  26,  26},  kBusyCycles, 3},
  {"sq_active_inst_any",       kSq,   {-1, -1, 69, 96,  101, 117, -1,  -1,  -1},  kBusyCycles, 8},
  {"sq_active_inst_valu",      kSq,   {71, 71, 72, 99,  104, 120, -1,  -1,  -1},  kBusyCycles, 5},
  {"sq_inst_cycles_valu",      kSq,   {-1, -1, -1, -1,  -1,  -1,  -1,  -1,  99},  kBusyCycles, 1.8},
  {"sq_valu_mfma_busy_cycles", kSq,   {-1, -1, -1, 72,  77,  93,  -1,  -1,  -1},  kBusyCycles, 14},
  {"ta_busy",                  kTa,   {15, 15, 15, 15,  13,  13,  15,  15,  15},  kBusyCycles, 0.45},
  {"ta_total_wavefronts",      kTa,   {32, 32, 32, 32,  29,  29,  32,  32,  32},  kWaves,      90},
  {"tcp_req",                  kTcp,  {-1, -1, -1, -1,  -1,  -1,  -1,  -1,  9},   kWaves,      900},
  {"tcp_req_miss",             kTcp,  {-1, -1, -1, -1,  -1,  -1,  -1,  -1,  17},  kWaves,      250},
  {"gl2c_cycle",               kL2,   {-1, -1, 1,  1,   1,   1,   -1,  -1,  -1},  kClock,      1},
  {"gl2c_busy",                kL2,   {-1, -1, 2,  2,   2,   2,   -1,  -1,  -1},  kBusyCycles, 0.6},
  {"gl2c_req",                 kL2,   {-1, -1, 3,  3,   3,   6,   -1,  -1,  -1},  kWaves,      1000},
  {"gl2c_hit",                 kL2,   {20, 20, 17, 17,  17,  21,  42,  42,  41},  kWaves,      800},
  {"gl2c_miss",                kL2,   {22, 22, 19, 19,  19,  23,  43,  43,  42},  kWaves,      200},
  {"gl2c_ea_rdreq",            kL2,   {41, 41, 38, 38,  38,  42,  -1,  -1,  140}, kWaves,      200},
  {"gl2c_ea_rdreq_32b",        kL2,   {42, 42, 39, 39,  39,  43,  99,  99,  146}, kWaves,      10},
  {"gl2c_ea_rdreq_64b",        kL2,   {-1, -1, -1, -1,  -1,  44,  100, 100, 147}, kWaves,      30},
  {"gl2c_ea_rdreq_96b",        kL2,   {-1, -1, -1, -1,  -1,  -1,  101, 101, -1},  kWaves,      20},
  {"gl2c_ea_rdreq_128b",       kL2,   {-1, -1, -1, -1,  -1,  45,  102, 102, 148}, kWaves,      60},
  {"gl2c_ea_rdreq_256b",       kL2,   {-1, -1, -1, -1,  -1,  -1,  -1,  -1,  149}, kWaves,      100},
  {"gl2c_bubble",              kL2,   {-1, -1, -1, -1,  56,  62,  -1,  -1,  -1},  kWaves,      160},
  {"gl2c_ea_wrreq",            kL2,   {29, 29, 26, 26,  26,  30,  -1,  -1,  108}, kWaves,      80},
  {"gl2c_ea_wrreq_64b",        kL2,   {30, 30, 27, 27,  27,  31,  85,  85,  114}, kWaves,      70},
  {"gl2c_mc_rdreq",            kL2,   {-1, -1, -1, -1,  -1,  -1,  96,  96,  -1},  kWaves,      120},
  {"gl2c_mc_wrreq",            kL2,   {-1, -1, -1, -1,  -1,  -1,  83,  83,  -1},  kWaves,      80},
};
// clang-format on

// Where TCC_BUBBLE exists, the largest reads are of 128 bytes. Either it counts them, or an event of their own.
double factor_on(const Board& board, const NamedEvent& named) {
  const NamedEvent& bubble = *event_named("gl2c_bubble");
  if (!bubble.on(board) || board.chip.bubble_counts_reads) return named.factor;
  if (named.name == "gl2c_ea_rdreq_128b") return bubble.factor;
  return &named == &bubble ? 0 : named.factor;
}

// Every cell gets a weight of its own, so that a count read from the wrong one shows.
std::vector<uint64_t> weights_of(EventId event, size_t cells, bool nearly_even) {
  size_t stride = cells * 5 / 8 + 1;
  while (std::gcd(stride, cells) != 1) ++stride;
  std::vector<uint64_t> weights(cells);
  for (size_t cell = 0; cell < cells; ++cell) {
    weights[cell] = nearly_even ? 8192 - cell : 2 * cells + (cell * stride + event.id) % cells;
  }
  return weights;
}

}  // namespace

std::optional<EventId> NamedEvent::on(const Board& board) const {
  const int id = ids[static_cast<size_t>(board.chip.events)];
  if (id < 0) return std::nullopt;
  return EventId{block, static_cast<uint32_t>(id)};
}

std::span<const NamedEvent> named_events() { return kEvents; }

const NamedEvent* event_named(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (lower.starts_with("tcc_ea0_")) lower.erase(6, 1);
  if (lower.starts_with("tcc_")) lower.replace(0, 3, "gl2c");
  const auto* found = std::ranges::find(kEvents, lower, &NamedEvent::name);
  return found == std::end(kEvents) ? nullptr : found;
}

EventModel::EventModel(uint32_t id, const Block& block, const Board& board)
    : event{block.kind, id}, factor_(3 + id * 7 % 41), narrow_(!block.wide) {
  for (const NamedEvent& named : kEvents) {
    if (named.on(board) != event) continue;
    name = named.name;
    basis = named.basis;
    factor_ = factor_on(board, named);
  }
  const bool nearly_even = basis == kClock || basis == kIdleCycles || block.kind == kGrbm;
  const std::vector<uint64_t> weights = weights_of(event, block.cells.size(), nearly_even);
  weight_before_.resize(weights.size() + 1);
  std::partial_sum(weights.begin(), weights.end(), weight_before_.begin() + 1);
  cycles_per_second_ =
      board.clock_hertz() * static_cast<double>(weight_before_.back()) / static_cast<double>(std::ranges::max(weights));
}

uint64_t EventModel::in_cell(const Tally& total, size_t cell) const {
  const uint64_t whole = weight_before_.back();
  uint64_t sum = 0;
  for (size_t pattern = 0; pattern < total.size(); ++pattern) {
    if (total[pattern] == 0) continue;
    const size_t place = (cell + pattern * (cells() / total.size() + 1)) % cells();
    const uint64_t before = weight_before_[place];
    const uint64_t after = weight_before_[place + 1];
    sum += total[pattern] / whole * (after - before) + std::clamp(total[pattern] % whole, before, after) - before;
  }
  return sum;
}

double EventModel::rate(double waves_per_second) const {
  if (basis != kWaves) return factor_ * cycles_per_second_;
  // A WGP issues only so many instructions a cycle, and readers of its 32-bit cells rely on that.
  const double wanted = factor_ * waves_per_second;
  return narrow_ && factor_ > 1 ? std::min(wanted, cycles_per_second_) : wanted;
}

}  // namespace emu
