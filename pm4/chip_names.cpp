#include "pm4/chip_names.h"

#include <algorithm>

#include "pm4/event_table.h"
#include "pm4/events.h"
#include "pm4/opcodes.h"
#include "pm4/operations.h"
#include "pm4/packets.h"
#include "pm4/register_names.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

std::optional<Generation> generation_shown_by(const Packet& packet) {
  constexpr size_t kGfx9AcquireDwords = 7;
  using enum Generation;
  if (packet.type() != 3 || packet.is_cut_off()) return std::nullopt;
  switch (opcode_of(packet.header())) {
    case Opcode::kAcquireMem:
      return packet.length == kGfx9AcquireDwords ? kGfx9 : kGfx12;
    case Opcode::kSetContextRegPairs:
    case Opcode::kSetShRegPairs:
    case Opcode::kSetUconfigRegPairs:
      return kGfx12;
    case Opcode::kSetUconfigReg: {
      const uint32_t address = reg::kUconfigBase + packet.dwords[1];
      if (address == reg::kRlcPerfmonClkCntl) return kGfx9;
      return std::nullopt;
    }
    case Opcode::kCopyData:
      if (decode_operation(kGfx9, packet.dwords)) return kGfx9;
      return decode_operation(kGfx12, packet.dwords) ? std::optional(kGfx12) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Generation> guess_generation(std::span<const uint32_t> stream) {
  // GFX9 must set its RLC clock before it counts, so a stream that starts counters without that is GFX12's.
  const auto start_counting = encode(Generation::kGfx12, {{WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonCount}}});
  for (size_t offset = 0; offset < stream.size(); offset += packet_length(stream[offset])) {
    const Packet packet = packet_at(stream, offset);
    if (const auto generation = generation_shown_by(packet)) return generation;
    if (std::ranges::equal(packet.dwords, start_counting)) return Generation::kGfx12;
  }
  return std::nullopt;
}

std::string describe_index(uint32_t value) {
  if ((value & reg::kBroadcast) == reg::kBroadcast) return "broadcast";
  const auto level = [&](std::string_view name, uint32_t every, unsigned shift) {
    return (value & every) != 0 ? fmt::format("every {}", name) : fmt::format("{} {}", name, value >> shift & 0xFF);
  };
  return fmt::format("{}, {}, {}", level("se", reg::kEverySe, reg::kSeShift), level("sa", reg::kEverySa, reg::kSaShift),
                     level("instance", reg::kEveryInstance, 0));
}

std::string describe_perfmon(uint32_t value) {
  const std::string sample = (value & reg::kPerfmonSample) != 0 ? ", sample" : "";
  switch (value & 0xF) {
    case reg::kPerfmonReset:
      return "reset" + sample;
    case reg::kPerfmonCount:
      return "count" + sample;
    case reg::kPerfmonStop:
      return "stop" + sample;
    default:
      return {};
  }
}

std::string selected_event(const Target& target, uint32_t address, uint32_t value) {
  for (const Block& block : target.blocks) {
    if (std::ranges::count(block.slots, address, &Slot::select) == 0) continue;
    for (const EventRow& row : event_table(target)) {
      if (row.block == block.name && row.id == value % (1U << block.id_bits)) return canonical_name(row.amd_name);
    }
  }
  return {};
}

}  // namespace

ChipNames::ChipNames(const Target* target, std::span<const uint32_t> stream)
    : target_(target), generation_(target != nullptr ? target->generation : guess_generation(stream)) {}

std::string ChipNames::register_at(uint32_t address) const {
  const std::string_view first = register_name(generation_.value_or(Generation::kGfx9), address);
  const std::string_view second = register_name(generation_.value_or(Generation::kGfx12), address);
  if (first.empty() && second.empty()) return fmt::format("register {:#x}", address);
  if (first.empty() || second.empty() || first == second) return std::string(first.empty() ? second : first);
  return fmt::format("{}|{}", first, second);
}

std::string ChipNames::meaning(uint32_t address, uint32_t value) const {
  if (address == reg::kGrbmGfxIndex) return describe_index(value);
  if (address == reg::kCpPerfmonCntl) return describe_perfmon(value);
  return target_ == nullptr ? "" : selected_event(*target_, address, value);
}

}  // namespace wavemeter::pm4
