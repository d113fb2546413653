#pragma once

#include <cstdint>

#include "collector/model/status.h"

namespace wavemeter::store {

// The figures are job records, since the daemon started.
struct StoreSnapshot {
  SourceStatus status;
  uint64_t written = 0;
  uint64_t waiting = 0;
  uint64_t dropped = 0;
};

}  // namespace wavemeter::store
