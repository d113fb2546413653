#include "pm4/chip_names.h"

#include <fmt/ranges.h>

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

bool could_send(const Generation& generation, const Packet& packet, bool sets_rlc_clock) {
  constexpr size_t kShortAcquireDwords = 7;
  switch (opcode_of(packet.header())) {
    case Opcode::kAcquireMem:
      return generation.has_short_acquire == (packet.length == kShortAcquireDwords);
    case Opcode::kSetContextRegPairs:
    case Opcode::kSetShRegPairs:
    case Opcode::kSetUconfigRegPairs:
      return generation.has_register_pairs;
    case Opcode::kCopyData:
      return decode_operation(generation, packet.dwords).has_value();
    case Opcode::kSetUconfigReg: {
      const auto operation = decode_operation(generation, packet.dwords);
      const bool starts = operation == Operation(WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonCount});
      return (!starts && !sets_rlc_clock) || generation.sets_rlc_clock == sets_rlc_clock;
    }
    default:
      return true;
  }
}

// A packet that none of the remaining generations would send tells nothing.
std::vector<const Generation*> possible_generations(std::span<const uint32_t> stream) {
  std::vector<const Generation*> possible(generations().begin(), generations().end());
  for (size_t offset = 0; offset < stream.size() && possible.size() > 1; offset += packet_length(stream[offset])) {
    const Packet packet = packet_at(stream, offset);
    if (packet.type() != 3 || packet.is_cut_off()) continue;
    const bool sets_rlc_clock = packet.length > 1 && reg::kUconfigBase + packet.dwords[1] == reg::kRlcPerfmonClkCntl;
    const auto ruled_out = [&](const Generation* each) { return !could_send(*each, packet, sets_rlc_clock); };
    if (!std::ranges::all_of(possible, ruled_out)) std::erase_if(possible, ruled_out);
  }
  return possible;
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
    : target_(target),
      generations_(target != nullptr ? std::vector{&target->generation} : possible_generations(stream)) {}

std::string ChipNames::register_at(uint32_t address) const {
  std::vector<std::string_view> names;
  for (const Generation* generation : generations_) {
    const std::string_view name = register_name(*generation, address);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.empty() ? fmt::format("register {:#x}", address) : fmt::format("{}", fmt::join(names, "|"));
}

std::string ChipNames::meaning(uint32_t address, uint32_t value) const {
  if (address == reg::kGrbmGfxIndex) return describe_index(value);
  if (address == reg::kCpPerfmonCntl) return describe_perfmon(value);
  return target_ == nullptr ? "" : selected_event(*target_, address, value);
}

}  // namespace wavemeter::pm4
