#pragma once

#include "collector/sources/counters/slots.h"

namespace wavemeter::counters {

// A device as discovery last found it.
struct Candidate {
  Device device;
  SlotLimits slots;
  bool virtual_function = false;

  bool operator==(const Candidate&) const = default;
};

}  // namespace wavemeter::counters
