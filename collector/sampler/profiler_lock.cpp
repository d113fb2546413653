#include "collector/sampler/profiler_lock.h"

#include <cerrno>

namespace wavemeter::sampler {

using protocol::ProfilerAccess;
using protocol::ProfilerGrant;

Result<ProfilerGrant> ProfilerLock::acquire(const protocol::Request& open) {
  const auto without = [&](ProfilerAccess why) { return ProfilerGrant{.access = why, .driver = ioctl_.driver()}; };
  if (open.profiler_ioctl == config::ProfilerIoctl::kOff) return without(ProfilerAccess::kTurnedOff);
  if (!ioctl_.exists()) return without(ProfilerAccess::kNoIoctl);
  if (ioctl_.may_deadlock() && open.profiler_ioctl != config::ProfilerIoctl::kOn) {
    return without(ProfilerAccess::kMayDeadlock);
  }

  const std::scoped_lock guard(mutex_);
  int error = hold_ ? 0 : take(open.lock_gpu_id);
  // The driver knows only the partitions that this process may open.
  if (error == EINVAL && open.lock_gpu_id != open.compute.gpu_id) error = take(open.compute.gpu_id);
  if (error == EPERM || error == EACCES) return without(ProfilerAccess::kNotPermitted);
  if (!hold_) return fail_errno("the driver's profiler lock", error);
  users_.insert(open.device);
  const bool elsewhere = hold_->locked && hold_->gpu_id != open.compute.gpu_id;
  return ProfilerGrant{.access = hold_->locked ? ProfilerAccess::kGranted : ProfilerAccess::kNotPermitted,
                       .driver = ioctl_.driver(),
                       .frees_perfmon_clock = ioctl_.frees_perfmon_clock(),
                       .misses_queues_before = elsewhere ? std::optional(hold_->since) : std::nullopt};
}

int ProfilerLock::take(uint32_t gpu_id) {
  int error = ioctl_.call(gpu_id, true, true);
  const bool locked = error == 0;
  // The clock alone needs no privilege. Before version 2, the same request would be an unlock.
  if (error == EPERM && ioctl_.frees_perfmon_clock() && ioctl_.call(gpu_id, false, true) == 0) error = 0;
  if (error == 0) hold_ = {.gpu_id = gpu_id, .since = Clock::now(), .locked = locked};
  return error;
}

void ProfilerLock::release(DeviceId device) {
  const std::scoped_lock guard(mutex_);
  users_.erase(device);
  if (users_.empty()) give_up();
}

void ProfilerLock::release_all() {
  const std::scoped_lock guard(mutex_);
  users_.clear();
  give_up();
}

void ProfilerLock::give_up() {
  if (const auto hold = std::exchange(hold_, std::nullopt)) ioctl_.call(hold->gpu_id, false, false);
}

}  // namespace wavemeter::sampler
