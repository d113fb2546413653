#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "collector/model/observers.h"

namespace wavemeter::node {

// How a command's collector differs from the daemon's.
struct Role {
  bool keeps_store = false;
  bool stands_by = false;  // it counts only where count_on() says
  bool starts_paused = false;
  std::string only_gpu;  // a PCI address: the other GPUs' counters are left alone
  // The pid of a daemon's sampler: while that counts other GPUs, ROCr keeps a queue on a lent one.
  int32_t lenders_sampler = 0;
  std::vector<std::shared_ptr<WindowObserver>> window_observers;
  std::shared_ptr<QueueObserver> queue_observer;
};

}  // namespace wavemeter::node
