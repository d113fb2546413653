#pragma once

#include <cstdint>

#include "base/fd.h"
#include "collector/sampler/protocol/messages.h"

namespace wavemeter::sampler {

// KFD's profiler ioctl, which turns counting on in every process's queues.
class ProfilerIoctl {
 public:
  // Asks the driver for its version, which is safe on all of them.
  ProfilerIoctl();

  const protocol::ProfilerDriver& driver() const { return driver_; }
  bool exists() const { return driver_.version != 0; }
  bool may_deadlock() const;
  bool frees_perfmon_clock() const { return driver_.version >= 2; }

  // The PMC operation. Returns 0 or errno.
  int call(uint32_t gpu_id, bool lock, bool count) const;

 private:
  UniqueFd kfd_;
  protocol::ProfilerDriver driver_;
};

}  // namespace wavemeter::sampler
