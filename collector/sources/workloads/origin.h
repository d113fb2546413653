#pragma once

#include <string>
#include <vector>

#include "collector/sources/workloads/cgroup.h"

namespace wavemeter::workloads {

struct ProcessOrigin {
  std::string comm;  // valid UTF-8, and never empty
  CgroupOwner owner;
  std::vector<int32_t> ancestors;
};

// Completes the facts from procfs, if the pid still names that process there.
ProcessOrigin trace_origin(const std::string& procfs, const ProcessFacts& process);

}  // namespace wavemeter::workloads
