#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "base/result.h"
#include "collector/sampler/profiler_ioctl.h"

namespace wavemeter::sampler {

// The driver's lock on one physical GPU, held from its first partition's open to its last one's close. Each lock and
// unlock preempts the tenants, and toggling it has caused firmware errors on MI300.
class ProfilerLock {
 public:
  explicit ProfilerLock(const ProfilerIoctl& ioctl) : ioctl_(ioctl) {}

  // Fails with EBUSY where another profiler holds it.
  Result<protocol::ProfilerGrant> acquire(const protocol::Request& open);
  void release(DeviceId device);
  // Also for the partitions whose threads wait on a hung GPU.
  void release_all();

 private:
  struct Hold {
    uint32_t gpu_id = 0;
    TimePoint since;
    bool locked = false;  // otherwise it has only the perfmon clock
  };

  int take(uint32_t gpu_id);
  void give_up();

  const ProfilerIoctl& ioctl_;
  std::mutex mutex_;
  std::optional<Hold> hold_;
  std::set<DeviceId> users_;
};

}  // namespace wavemeter::sampler
