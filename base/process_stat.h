#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemeter {

// What /proc/PID/stat says of a process.
struct ProcessStat {
  std::string comm;  // any bytes
  int32_t parent = 0;
  uint64_t start_ticks = 0;
  bool kernel_thread = false;
  bool zombie = false;
};

std::optional<ProcessStat> parse_process_stat(std::string_view content);

// Empty where the file is missing, refused or cut short.
std::optional<ProcessStat> read_process_stat(const std::string& procfs, int32_t pid);

// That process, its parent, and so on. Empty for 0.
std::vector<int32_t> read_lineage(const std::string& procfs, int32_t pid);

}  // namespace wavemeter
