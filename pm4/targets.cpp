// Blocks and registers of each chip. The addresses are those that AMD's aqlprofile writes; they agree with Linux's
// gc_9_0, gc_9_4_2, gc_9_4_3 and gc_12_0_0 register headers.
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

constexpr auto kGfx9Sq = slots(0xD1C0, 0xD9C0, 0xD9C1, 0xD9C2, 0xD9C3, 0xD9C4, 0xD9C5, 0xD9C6, 0xD9C7);
constexpr auto kTcc = slots(0xD380, 0xDB80, 0xDB82, 0xDB84, 0xDB85);

constexpr auto kGfx12Sq = without_high(slots(0xD1C0, 0xD9C0, 0xD9C2, 0xD9C4, 0xD9C6, 0xD9C8, 0xD9CA, 0xD9CC, 0xD9CE));
constexpr auto kSqg = slots(0xD1E4, 0xD9D0, 0xD9D1, 0xD9D2, 0xD9D3, 0xD9D4, 0xD9D5, 0xD9D6, 0xD9D7);
constexpr auto kGl1a = slots(0xD5C0, 0xDDC0, 0xDDC2, 0xDDC4, 0xDDC6);
constexpr auto kGl1c = slots(0xD3A0, 0xDBA0, 0xDBA2, 0xDBA4, 0xDBA6);
constexpr auto kCha = slots(0xD600, 0xDDE0, 0xDDE2, 0xDDE4, 0xDDE6);
constexpr auto kChc = slots(0xD3C0, 0xDBC0, 0xDBC2, 0xDBC4, 0xDBC6);
constexpr auto kGl2c = slots(0xD380, 0xDB80, 0xDB82, 0xDB84, 0xDB86);

constexpr uint32_t kEverySimdBankAndClient = 0x0F0FF000;

// Columns: name, scope, instances, id bits, slots, needs SQ's prologue, select mask, control register.
constexpr auto gfx9_blocks(uint32_t l2_channels, uint32_t ta_id_bits, uint32_t tcp_id_bits) {
  return std::array{
      Block{"GRBM", Scope::kChip, 1, 6, kGrbm},
      Block{"CPC", Scope::kChip, 1, 10, kCpc},
      Block{"CPF", Scope::kChip, 1, 10, kCpf},
      Block{"SQ", Scope::kEngine, 1, 9, kGfx9Sq, false, kEverySimdBankAndClient, reg::kSqPerfcounterCtrl},
      Block{"TA", Scope::kEngineCu, 16, ta_id_bits, kTa, true},
      Block{"TCP", Scope::kEngineCu, 16, tcp_id_bits, kTcp, true},
      Block{"TCC", Scope::kChannel, l2_channels, 10, kTcc, true},
  };
}

constexpr auto gfx12_blocks(uint32_t l2_channels, uint32_t chc_channels) {
  return std::array{
      Block{"GRBM", Scope::kChip, 1, 6, kGrbm},
      Block{"CPC", Scope::kChip, 1, 10, kCpc},
      Block{"CPF", Scope::kChip, 1, 10, kCpf},
      Block{"SQ", Scope::kWgp, 1, 9, kGfx12Sq, false, 0, reg::kSqPerfcounterCtrl},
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
constexpr auto kNavi44 = gfx12_blocks(16, 2);
constexpr auto kNavi48 = gfx12_blocks(32, 4);

constexpr std::array kTargets = {
    Target{"gfx900", Generation::kGfx9, 8, 0, kVega},
    Target{"gfx906", Generation::kGfx9, 8, 0, kVega},
    Target{"gfx908", Generation::kGfx9, 13, 0, kCdna1And2},
    Target{"gfx90a", Generation::kGfx9, 13, 0, kCdna1And2},
    Target{"gfx942", Generation::kGfx9, 13, 6, kCdna3And4, 186},
    Target{"gfx950", Generation::kGfx9, 13, 6, kCdna3And4},
    Target{"gfx1200", Generation::kGfx12, 8, 0, kNavi44},
    Target{"gfx1201", Generation::kGfx12, 8, 0, kNavi48},
};

template <typename Named>
const Named* find_named(std::span<const Named> all, std::string_view name) {
  const std::string wanted = to_lower(name);
  const auto found = std::ranges::find_if(all, [&](const Named& each) { return to_lower(each.name) == wanted; });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

std::span<const Target> targets() { return kTargets; }

const Target* find_target(std::string_view name) { return find_named(targets(), name); }

const Block* find_block(const Target& target, std::string_view name) { return find_named(target.blocks, name); }

DimensionSet dimensions_of(const Block& block) {
  using enum Dimension;
  switch (block.scope) {
    case Scope::kChip:
      return {};
    case Scope::kChannel:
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
  if (target.generation == Generation::kGfx9) dimensions.insert(Dimension::kXcc);
  return dimensions;
}

}  // namespace wavemeter::pm4
