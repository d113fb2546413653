#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/process_stat.h"

namespace wavemeter::cli {

// The processes whose share a command counts. Any thread may ask.
class Family {
 public:
  Family(std::vector<int32_t> roots, bool with_descendants)
      : roots_(std::move(roots)), with_descendants_(with_descendants) {}

  void add_command(int32_t pid) { command_ = pid; }

  bool has(int32_t pid, std::span<const int32_t> ancestors) const {
    const auto is_root = [&](int32_t each) { return each == command_ || std::ranges::count(roots_, each) != 0; };
    return is_root(pid) || (with_descendants_ && std::ranges::any_of(ancestors, is_root));
  }
  // Of a process that still runs.
  bool has(int32_t pid) const {
    const auto stat = read_process_stat("/proc", pid);
    return has(pid, read_lineage("/proc", stat ? stat->parent : 0));
  }

 private:
  std::vector<int32_t> roots_;
  bool with_descendants_;
  std::atomic<int32_t> command_ = -1;
};

}  // namespace wavemeter::cli
