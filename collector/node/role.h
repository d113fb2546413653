#pragma once

#include <cstdint>
#include <string>

namespace wavemeter::node {

// How a command's collector differs from the daemon's.
struct Role {
  bool keeps_store = false;
  std::string only_gpu;  // a PCI address: the other GPUs' counters are left alone
  // The pid of a daemon's sampler: while that counts other GPUs, ROCr keeps a queue on a lent one.
  int32_t lenders_sampler = 0;
};

}  // namespace wavemeter::node
