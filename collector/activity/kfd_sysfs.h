#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/activity/numbered_entries.h"

namespace wavemeter::activity {

struct ListedQueue {
  uint64_t inode = 0;
  uint32_t gpu_id = 0;
  bool compute = false;  // otherwise it feeds a copy engine
};

// What KFD says of its processes in sysfs. Pids are those of the initial pid namespace.
class KfdSysfs {
 public:
  explicit KfdSysfs(const std::string& sysfs) : root_(sysfs + "/class/kfd/kfd") {}

  // The number of /dev/kfd, which changes each time the driver is loaded.
  std::optional<dev_t> device_number() const;

  Result<> list_processes(std::vector<NumberedEntry>& out) const;
  Result<> list_queues(int32_t pid, std::vector<NumberedEntry>& out) const;
  std::optional<ListedQueue> queue(int32_t pid, int32_t queue_id) const;

  std::optional<uint64_t> vram_bytes(int32_t pid, uint32_t gpu_id) const;
  // Scans the GPU's registers under the driver's locks, so it can block.
  std::optional<uint32_t> cu_occupancy(int32_t pid, uint32_t gpu_id) const;

 private:
  std::string root_;
};

}  // namespace wavemeter::activity
