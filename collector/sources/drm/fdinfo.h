#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "collector/sources/presence/memory.h"

namespace wavemeter::activity {

// A client's use of some engines, summed over their rings.
struct EngineUse {
  Duration time{};  // time spent behind another job on a ring counts too
  double load = 0;  // Linux 5.14 to 5.18 give this in its place: the recent share of time
};

// What /proc/PID/fdinfo/FD says of an open amdgpu device.
struct DrmClient {
  std::string_view pci_address;  // points into the text
  uint64_t id = 0;               // the same for every descriptor of one open file
  EngineUse shaders;             // graphics and compute
  EngineUse side;                // video and copies
  Memory memory;                 // resident
};

// Empty for any other file, and for other drivers' devices.
std::optional<DrmClient> parse_fdinfo(std::string_view text);

}  // namespace wavemeter::activity
