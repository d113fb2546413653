#pragma once

#include <array>
#include <cstdint>

#include "pm4/generation.h"

namespace wavemeter::pm4 {

// The AQL vendor packet that runs a command stream. Its 16-bit header and its completion signal are left zero; the
// upper half of the first dword holds the format.
std::array<uint32_t, 16> aql_packet(const Generation& generation, uint64_t ib_address, uint32_t ib_dwords);

}  // namespace wavemeter::pm4
