#include "base/alarm.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

namespace wavemeter {

Alarm::Alarm() : rings_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Alarm::ring() const { ::eventfd_write(rings_.get(), 1); }

void Alarm::sleep_until(TimePoint time, int descriptor, int another) const {
  const int64_t left = std::max(Duration(time - Clock::now()), Duration::zero()).count();
  const timespec timeout{.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
  std::array<pollfd, 3> watched = {{{rings_.get(), POLLIN}, {descriptor, POLLIN}, {another, POLLIN}}};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched[0].revents != 0) ::eventfd_read(rings_.get(), &count);
}

}  // namespace wavemeter
