#pragma once

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <limits>

namespace emu {

// A span, or a point on CLOCK_MONOTONIC, which every process of a node shares.
using Nanos = int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

inline double seconds(Nanos span) { return static_cast<double>(span) / kSecond; }

inline timespec to_timespec(Nanos time) { return {.tv_sec = time / kSecond, .tv_nsec = time % kSecond}; }

inline Nanos now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

inline void sleep_until(Nanos time) {
  const timespec until = to_timespec(time);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

}  // namespace emu
