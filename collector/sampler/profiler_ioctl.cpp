#include "collector/sampler/profiler_ioctl.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>

namespace wavemeter::sampler {
namespace {

// KFD copies as many bytes as our request states, and zeroes the rest. These 40 suit every driver.
using Argument = std::array<uint32_t, 10>;

constexpr uint32_t kOperationCounters = 0;
constexpr uint32_t kOperationVersion = 2;
constexpr uint32_t kNumber = 0x28;
constexpr uint32_t kOlderDkmsNumber = 0x86;
constexpr uint32_t kMainlinePayloadByte = 4;
constexpr uint32_t kDkmsPayloadByte = 8;

int call_driver(int kfd, uint32_t number, Argument& argument) {
  while (::ioctl(kfd, _IOWR('K', number, Argument), argument.data()) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

}  // namespace

ProfilerIoctl::ProfilerIoctl() : kfd_(::open("/dev/kfd", O_RDWR | O_CLOEXEC)) {
  for (const uint32_t number : {kNumber, kOlderDkmsNumber}) {
    Argument argument{kOperationVersion};
    if (call_driver(kfd_.get(), number, argument) != 0) continue;
    for (const uint32_t byte : {kMainlinePayloadByte, kDkmsPayloadByte}) {
      const uint32_t version = argument.at(byte / sizeof(uint32_t));
      if (version == 0) continue;
      driver_ = {.number = number, .payload_byte = byte, .version = version};
      return;
    }
  }
}

// Linux 7.2 to 7.4 take the queue manager's lock twice. A kernel with the fix can answer just as they do.
bool ProfilerIoctl::may_deadlock() const { return driver_.payload_byte != kDkmsPayloadByte && driver_.version < 2; }

int ProfilerIoctl::call(uint32_t gpu_id, bool lock, bool count) const {
  const size_t payload = driver_.payload_byte / sizeof(uint32_t);
  Argument argument{kOperationCounters};
  argument.at(payload) = gpu_id;
  argument.at(payload + 1) = lock ? 1 : 0;
  argument.at(payload + 2) = count ? 1 : 0;
  return call_driver(kfd_.get(), driver_.number, argument);
}

}  // namespace wavemeter::sampler
