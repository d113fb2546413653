#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pm4/chip_names.h"
#include "pm4/packets.h"

namespace wavemeter::pm4 {

// What a whole type-3 packet says, as lines for a person: one for each register that it sets, else one in all.
// Nothing where its length does not fit its opcode. `labels` are a log's names for its dwords, if it has any; they win,
// because Mesa knew the chip.
std::optional<std::vector<std::string>> describe_operands(const Packet& packet, const ChipNames& names,
                                                          std::span<const std::string> labels);

// Eight on a line.
std::vector<std::string> hex_lines(std::span<const uint32_t> dwords);

}  // namespace wavemeter::pm4
