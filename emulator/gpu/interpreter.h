#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emulator/gpu/address_space.h"
#include "emulator/gpu/counters.h"

namespace emu {

struct Executor {
  const Board& board;
  uint32_t xccs;
  uint32_t gpu_id;
  Counters& counters;
  const AddressSpace& memory;
};

// Runs an indirect buffer and returns what it stores to memory. Throws a Violation.
std::vector<wire::Store> run_pm4(const Executor& executor, std::span<const uint32_t> dwords);

}  // namespace emu
