#pragma once

#include <cstdint>
#include <string_view>

#include "pm4/opcodes.h"

// AMD's names for the numbers in a packet. Each is empty where the number has none.
namespace wavemeter::pm4 {

std::string_view name_of(Opcode opcode);

// Of EVENT_WRITE and RELEASE_MEM.
std::string_view event_type_name(uint32_t type);

}  // namespace wavemeter::pm4
