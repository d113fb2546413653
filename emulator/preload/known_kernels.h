#pragma once

#include <optional>
#include <string>

#include "emulator/preload/aql.h"
#include "emulator/preload/transfer.h"

// No shader runs, so the emulator does the work of the kernels with which ROCr and HIP copy, fill and watch memory.
namespace emu::preload {

// The arguments of the kernel with which HIP waits for a value in memory.
struct Poll {
  uint64_t narrow_word, wide_word;  // one of these addresses is 0
  uint64_t value, comparison, mask;

  bool is_over() const;
};

struct KnownKernel {
  std::string name;  // empty if it has none
  std::optional<Transfer> transfer;
  std::optional<Poll> poll;
};

KnownKernel recognise(const Packet& dispatch);

}  // namespace emu::preload
