#include "collector/sampler/profiler_lock.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>

namespace wavemeter::sampler {
namespace {

using protocol::ProfilerAccess;
using Argument = std::array<uint32_t, 16>;

constexpr uint32_t kOperationCounters = 0;
constexpr uint32_t kOperationVersion = 2;

struct Form {
  unsigned long request;
  size_t usual_payload_dword;
};
constexpr Form kMainline{0xC0104B28, 1};
constexpr Form kDkms{0xC0284B86, 2};

int call_driver(int kfd, unsigned long request, Argument& argument) {
  while (::ioctl(kfd, request, argument.data()) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

}  // namespace

ProfilerIoctl::ProfilerIoctl() : kfd_(::open("/dev/kfd", O_RDWR | O_CLOEXEC)) {
  for (const Form& form : {kMainline, kDkms}) {
    Argument argument{kOperationVersion};
    if (call_driver(kfd_.get(), form.request, argument) != 0) continue;
    request_ = form.request;
    // Drivers differ in where the payload starts. The version that they wrote back shows it.
    payload_dword_ = form.usual_payload_dword;
    if (argument[2] != 0) payload_dword_ = 2;
    if (argument[1] != 0) payload_dword_ = 1;
    return;
  }
}

int ProfilerIoctl::call(uint32_t gpu_id, bool lock, bool count) const {
  Argument argument{kOperationCounters};
  argument.at(payload_dword_) = gpu_id;
  argument.at(payload_dword_ + 1) = lock ? 1 : 0;
  argument.at(payload_dword_ + 2) = count ? 1 : 0;
  return call_driver(kfd_.get(), request_, argument);
}

Result<ProfilerAccess> ProfilerLock::acquire(uint32_t gpu_id) {
  if (!ioctl_.exists()) return ProfilerAccess::kNoIoctl;
  const std::scoped_lock guard(mutex_);
  int error = ioctl_.call(gpu_id, true, true);
  if (error == EALREADY) {
    // We hold it through another partition, and the driver has left this one's queues as they were.
    ioctl_.call(gpu_id, false, true);
    error = ioctl_.call(gpu_id, true, true);
  }
  if (error == EPERM || error == EACCES) return ProfilerAccess::kNotPermitted;
  if (error != 0) return fail_errno("the driver's profiler lock", error);
  partitions_.insert(gpu_id);
  return ProfilerAccess::kGranted;
}

void ProfilerLock::release(uint32_t gpu_id) {
  const std::scoped_lock guard(mutex_);
  if (partitions_.erase(gpu_id) == 0) return;
  ioctl_.call(gpu_id, false, false);
  // That freed the whole GPU's lock, which the other partitions still need.
  if (!partitions_.empty()) ioctl_.call(*partitions_.begin(), true, true);
}

}  // namespace wavemeter::sampler
