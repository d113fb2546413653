#pragma once

#include <optional>
#include <string>

#include "emulator/preload/aql.h"
#include "emulator/preload/transfer.h"

// No shader runs, so the emulator does the work of the kernels with which ROCr and HIP copy and fill memory.
namespace emu::preload {

struct KnownKernel {
  std::string name;  // empty if it has none
  std::optional<Transfer> transfer;
};

KnownKernel recognise(const Packet& dispatch);

}  // namespace emu::preload
