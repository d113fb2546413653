#pragma once

#include <ctime>

#include "base/time.h"

namespace wavemeter {

// The first multiple of `period` after `time`. Timers on this grid wake together.
constexpr TimePoint next_tick(TimePoint time, Duration period) {
  return time - time.time_since_epoch() % period + period;
}

inline Duration thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace wavemeter
