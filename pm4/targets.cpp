// Blocks and registers of each chip. The addresses are those that AMD's aqlprofile writes; they agree with Linux's
// gc_9_0, gc_9_4_2, gc_9_4_3, gc_10_3_0, gc_11_0_0 and gc_12_0_0 register headers.
#include "pm4/targets.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

// Slots whose LO and HI registers follow each other in pairs.
template <typename... Selects>
constexpr auto slots(uint32_t first_low, Selects... selects) {
  std::array<Slot, sizeof...(selects)> result = {Slot{.select = static_cast<uint32_t>(selects)}...};
  for (Slot& slot : result) {
    slot.low = first_low++;
    slot.high = first_low++;
  }
  return result;
}

constexpr auto without_high(auto slots) {
  for (Slot& slot : slots) slot.high = 0;
  return slots;
}

constexpr std::array kGrbm = {Slot{0xD840, 0xD040, 0xD041}, Slot{0xD841, 0xD043, 0xD044}};
constexpr std::array kCpc = {Slot{0xD809, 0xD006, 0xD007}, Slot{0xD803, 0xD004, 0xD005}};
constexpr std::array kCpf = {Slot{0xD807, 0xD00A, 0xD00B}, Slot{0xD805, 0xD008, 0xD009}};
constexpr auto kTa = slots(0xD2C0, 0xDAC0, 0xDAC2);
constexpr auto kTcp = slots(0xD340, 0xDB40, 0xDB42, 0xDB44, 0xDB45);

constexpr auto kEngineSq = slots(0xD1C0, 0xD9C0, 0xD9C1, 0xD9C2, 0xD9C3, 0xD9C4, 0xD9C5, 0xD9C6, 0xD9C7);
constexpr auto kTcc = slots(0xD380, 0xDB80, 0xDB82, 0xDB84, 0xDB85);

constexpr auto kRdna2Gl1a = slots(0xD5C0, 0xDDC0, 0xDDC2, 0xDDC3, 0xDDC4);
constexpr auto kRdna2Gl1c = slots(0xD3A0, 0xDBA0, 0xDBA2, 0xDBA3, 0xDBA4);

constexpr auto kWgpSq = without_high(slots(0xD1C0, 0xD9C0, 0xD9C2, 0xD9C4, 0xD9C6, 0xD9C8, 0xD9CA, 0xD9CC, 0xD9CE));
constexpr auto kSqg = slots(0xD1E4, 0xD9D0, 0xD9D1, 0xD9D2, 0xD9D3, 0xD9D4, 0xD9D5, 0xD9D6, 0xD9D7);
constexpr auto kGl1a = slots(0xD5C0, 0xDDC0, 0xDDC2, 0xDDC4, 0xDDC6);
constexpr auto kGl1c = slots(0xD3A0, 0xDBA0, 0xDBA2, 0xDBA4, 0xDBA6);
constexpr auto kCha = slots(0xD600, 0xDDE0, 0xDDE2, 0xDDE4, 0xDDE6);
constexpr auto kChc = slots(0xD3C0, 0xDBC0, 0xDBC2, 0xDBC4, 0xDBC6);
constexpr auto kGl2c = slots(0xD380, 0xDB80, 0xDB82, 0xDB84, 0xDB86);

constexpr uint32_t kEverySimdBankAndClient = 0x0F0FF000;
constexpr uint32_t kEveryBank = 0xF000;

// Columns: name, scope, instances, id bits, slots, needs SQ's prologue, select mask, control register, read at instance
// 0.
constexpr auto gfx9_blocks(uint32_t l2_channels, uint32_t ta_id_bits, uint32_t tcp_id_bits) {
  return std::array{
      Block{"GRBM", Scope::kChip, 1, 6, kGrbm},
      Block{"CPC", Scope::kChip, 1, 10, kCpc},
      Block{"CPF", Scope::kChip, 1, 10, kCpf},
      Block{"SQ", Scope::kEngine, 1, 9, kEngineSq, false, kEverySimdBankAndClient, reg::kSqPerfcounterCtrl},
      Block{"TA", Scope::kEngineCu, 16, ta_id_bits, kTa, true},
      Block{"TCP", Scope::kEngineCu, 16, tcp_id_bits, kTcp, true},
      Block{"TCC", Scope::kChannel, l2_channels, 10, kTcc, true},
  };
}

// AMD's streams walk TA, TCP and GL1A by indices that these chips lack. PAL's scheme, which is GFX12's, replaces them.
constexpr auto gfx10_and_11_blocks(Block sq) {
  return std::array{
      Block{"GRBM", Scope::kChip, 1, 6, kGrbm},
      Block{"CPC", Scope::kChip, 1, 10, kCpc},
      Block{"CPF", Scope::kChip, 1, 10, kCpf},
      sq,
      Block{"TA", Scope::kWgpCu, 2, 10, kTa, true},
      Block{"TCP", Scope::kWgpCu, 2, 10, kTcp, true},
      Block{"GL1A", Scope::kArray, 1, 10, kRdna2Gl1a, true, 0, 0, true},
      Block{"GL1C", Scope::kArrayChannel, 4, 10, kRdna2Gl1c, true},
      Block{"GL2C", Scope::kDriverChannel, 32, 10, kTcc, true},
  };
}

constexpr auto gfx12_blocks(uint32_t l2_channels, uint32_t chc_channels) {
  return std::array{
      Block{"GRBM", Scope::kChip, 1, 6, kGrbm},
      Block{"CPC", Scope::kChip, 1, 10, kCpc},
      Block{"CPF", Scope::kChip, 1, 10, kCpf},
      Block{"SQ", Scope::kWgp, 1, 9, kWgpSq, false, 0, reg::kSqPerfcounterCtrl},
      Block{"SQG", Scope::kEngine, 1, 9, kSqg, false, 0, reg::kSqgPerfcounterCtrl},
      Block{"TA", Scope::kWgpCu, 2, 10, kTa, true},
      Block{"TCP", Scope::kWgpCu, 2, 10, kTcp, true},
      Block{"GL1A", Scope::kArray, 1, 10, kGl1a, true},
      Block{"GL1C", Scope::kArrayChannel, 4, 10, kGl1c, true},
      Block{"CHA", Scope::kChip, 1, 10, kCha, true},
      Block{"CHC", Scope::kChannel, chc_channels, 10, kChc, true},
      Block{"GL2C", Scope::kChannel, l2_channels, 10, kGl2c, true},
  };
}

constexpr auto kVega = gfx9_blocks(16, 8, 10);
constexpr auto kCdna1And2 = gfx9_blocks(32, 8, 10);
constexpr auto kCdna3And4 = gfx9_blocks(16, 7, 7);
constexpr auto kRdna2 =
    gfx10_and_11_blocks({"SQ", Scope::kEngine, 1, 9, kEngineSq, false, kEveryBank, reg::kSqPerfcounterCtrl});
constexpr auto kRdna3 = gfx10_and_11_blocks({"SQ", Scope::kWgp, 1, 9, kWgpSq, false, 0, reg::kSqPerfcounterCtrl});
constexpr auto kNavi44 = gfx12_blocks(16, 2);
constexpr auto kNavi48 = gfx12_blocks(32, 4);

// The build reads the names from here too, for the self-test's kernel.
// clang-format off
constexpr std::array kTargets = {
  //     name       generation blocks    events     board                 XCC SE SA CU   L2   ROCr   slots  firmware
  Target{"gfx900",  kGfx9,  kVega,      "gfx900",  {"Radeon RX Vega 64",  1, 4,  1, 64},      "5.2"},
  Target{"gfx906",  kGfx9,  kVega,      "gfx906",  {"Instinct MI50",      1, 4,  1, 60},      "5.2"},
  Target{"gfx908",  kGfx9,  kCdna1And2, "gfx908",  {"Instinct MI100",     1, 8,  1, 120},     "5.2", 13},
  Target{"gfx90a",  kGfx9,  kCdna1And2, "gfx90a",  {"Instinct MI210",     1, 8,  1, 104},     "5.2", 13},
  Target{"gfx942",  kGfx9,  kCdna3And4, "gfx942",  {"Instinct MI300X",    8, 32, 1, 304},     "5.7", 13, 6, 186},
  Target{"gfx950",  kGfx9,  kCdna3And4, "gfx950",  {"Instinct MI355X",    8, 32, 1, 256},     "6.4", 13, 6},
  Target{"gfx1030", kGfx10, kRdna2,     "gfx1030", {"Radeon RX 6900 XT",  1, 4,  2, 80,  16}, "5.2"},
  Target{"gfx1031", kGfx10, kRdna2,     "gfx1031", {"Radeon RX 6700 XT",  1, 2,  2, 40,  12}, "5.2"},
  Target{"gfx1032", kGfx10, kRdna2,     "gfx1032", {"Radeon RX 6600 XT",  1, 2,  2, 32,  8},  "5.2"},
  Target{"gfx1100", kGfx11, kRdna3,     "gfx1100", {"Radeon RX 7900 XTX", 1, 6,  2, 96,  24}, "5.5"},
  Target{"gfx1101", kGfx11, kRdna3,     "gfx1101", {"Radeon RX 7800 XT",  1, 3,  2, 60,  16}, "5.5"},
  Target{"gfx1102", kGfx11, kRdna3,     "gfx1102", {"Radeon RX 7600",     1, 2,  2, 32,  8},  "5.5"},
  Target{"gfx1103", kGfx11, kRdna3,     "gfx1103", {"Radeon 780M",        1, 1,  2, 12,  4},  "5.5"},
  Target{"gfx1150", kGfx11, kRdna3,     "gfx1150", {"Radeon 890M",        1, 1,  2, 16,  4},  "6.1"},
  Target{"gfx1151", kGfx11, kRdna3,     "gfx1151", {"Radeon 8060S",       1, 2,  2, 40,  8},  "7.2", 8, 0, 0, true},
  Target{"gfx1200", kGfx12, kNavi44,    "gfx1200", {"Radeon RX 9060 XT",  1, 2,  2, 32},      "6.2"},
  Target{"gfx1201", kGfx12, kNavi48,    "gfx1201", {"Radeon RX 9070 XT",  1, 4,  2, 64},      "6.2"},
};
// clang-format on

template <typename Named>
const Named* find_named(std::span<const Named> all, std::string_view name) {
  const std::string wanted = to_lower(name);
  const auto found = std::ranges::find_if(all, [&](const Named& each) { return to_lower(each.name) == wanted; });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

bool Target::has_narrow_cells() const { return std::ranges::count(blocks, 32, &Block::bits) > 0; }

bool Target::has_driver_channels() const {
  return std::ranges::count(blocks, Scope::kDriverChannel, &Block::scope) > 0;
}

std::span<const Target> targets() { return kTargets; }

const Target* find_target(std::string_view name) { return find_named(targets(), name); }

const Block* find_block(const Target& target, std::string_view name) { return find_named(target.blocks, name); }

DimensionSet dimensions_of(const Block& block) {
  using enum Dimension;
  switch (block.scope) {
    case Scope::kChip:
      return {};
    case Scope::kChannel:
    case Scope::kDriverChannel:
      return {kChannel};
    case Scope::kEngine:
      return {kSe};
    case Scope::kEngineCu:
      return {kSe, kCu};
    case Scope::kArray:
      return {kSe, kSa};
    case Scope::kArrayChannel:
      return {kSe, kSa, kChannel};
    case Scope::kWgp:
      return {kSe, kSa, kWgp};
    case Scope::kWgpCu:
      return {kSe, kSa, kWgp, kCu};
  }
  return {};
}

DimensionSet dimensions_of(const Target& target, const Block& block) {
  DimensionSet dimensions = dimensions_of(block);
  if (target.generation.labels_xcc) dimensions.insert(Dimension::kXcc);
  return dimensions;
}

}  // namespace wavemeter::pm4
