#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>

#include "base/fd.h"
#include "base/result.h"
#include "collector/protocol/messages.h"

namespace wavemeter::sampler {

// KFD's profiler ioctl, which turns counting on in every process's queues.
class ProfilerIoctl {
 public:
  // Finds out which of its two forms the driver has, if any.
  ProfilerIoctl();

  bool exists() const { return request_ != 0; }
  // Returns 0 or errno.
  int call(uint32_t gpu_id, bool lock, bool count) const;

 private:
  UniqueFd kfd_;
  unsigned long request_ = 0;
  size_t payload_dword_ = 0;
};

// The driver's lock on one physical GPU, shared by its partitions. It ends with the process.
class ProfilerLock {
 public:
  explicit ProfilerLock(const ProfilerIoctl& ioctl) : ioctl_(ioctl) {}

  // Fails with EBUSY where another profiler holds it.
  Result<protocol::ProfilerAccess> acquire(uint32_t gpu_id);
  void release(uint32_t gpu_id);

 private:
  const ProfilerIoctl& ioctl_;
  std::mutex mutex_;
  std::set<uint32_t> partitions_;
};

}  // namespace wavemeter::sampler
