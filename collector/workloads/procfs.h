#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/workloads/cgroup.h"

namespace wavemeter::workloads {

struct ProcessStat {
  std::string comm;
  int32_t parent = 0;
  uint64_t start_ticks = 0;
};

// The content of /proc/PID/stat, whatever bytes the name in it has.
std::optional<ProcessStat> parse_process_stat(std::string_view content);

struct ProcessOrigin {
  std::string comm;  // valid UTF-8, and never empty
  CgroupOwner owner;
  std::vector<int32_t> ancestors;
};

// Completes the facts from procfs, if the pid still names that process there.
ProcessOrigin trace_origin(const std::string& procfs, const ProcessFacts& process);

}  // namespace wavemeter::workloads
