#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/sources/presence/numbered_entries.h"

namespace wavemeter::activity {

struct ListedQueue {
  uint64_t inode = 0;
  uint32_t gpu_id = 0;
  bool compute = false;     // otherwise it feeds a copy engine
  uint64_t ring_bytes = 0;  // 0 where it is not told
};

// Since Linux 7 a process may have further contexts beside its primary one, and each numbers its queues from 0. A
// queue's id here is that number, with its context in the bits above.
inline constexpr int kQueueNumberBits = 15;
inline uint32_t number_in_context(int32_t queue_id) { return queue_id & ((1U << kQueueNumberBits) - 1); }

// What KFD says of its processes in sysfs, over all their contexts. Pids are those of the initial pid namespace.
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
  // The primary context is 0, and context_N is N + 1.
  std::vector<int32_t> contexts_of(int32_t pid) const;
  std::string directory_of(int32_t pid, int32_t context) const;
  std::optional<uint64_t> sum_over_contexts(int32_t pid, std::string_view file) const;

  std::string root_;
};

}  // namespace wavemeter::activity
