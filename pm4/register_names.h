#pragma once

#include <cstdint>
#include <string_view>

#include "pm4/generation.h"

namespace wavemeter::pm4 {

// Linux's name for the register at a dword address; empty where it has none.
std::string_view register_name(const Generation& generation, uint32_t address);

// The text of the generation's file in data/.
std::string_view register_data(const Generation& generation);

}  // namespace wavemeter::pm4
