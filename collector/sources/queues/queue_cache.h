#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collector/sources/probes/bpf/records.h"

namespace wavemeter::activity {

// A queue whose indices can be read.
struct KnownQueue {
  IndexRead target{};  // its owner and its addresses
  int32_t queue_id = 0;
  uint32_t gpu_id = 0;
  uint64_t inode = 0;  // of its directory in sysfs: a later queue with the same id has another
};

// A queue's addresses are told once, when it is created, so they are kept in a file across restarts. The file is a
// cache: one that is missing, damaged, of another version or from before a reboot is as good as an empty one.
class QueueCache {
 public:
  QueueCache(std::string directory, const std::string& procfs);

  std::vector<KnownQueue> load() const;
  Result<> save(const std::vector<KnownQueue>& queues) const;

 private:
  std::string directory_;
  std::string heading_;
};

}  // namespace wavemeter::activity
