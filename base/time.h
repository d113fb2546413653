#pragma once

#include <chrono>

namespace wavemeter {

// CLOCK_MONOTONIC: the same in the daemon, the sampler and bpf_ktime_get_ns().
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = std::chrono::nanoseconds;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace wavemeter
