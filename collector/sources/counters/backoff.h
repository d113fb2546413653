#pragma once

#include <algorithm>

#include "base/time.h"

namespace wavemeter::counters {

// Waits that double with each failure in a row.
class Backoff {
 public:
  void fail(TimePoint now, Duration first) {
    if (now > retry_at_ + kForgetAfter) failures_ = 0;
    retry_at_ = now + std::min<Duration>(kLongest, first * (int64_t{1} << std::min(failures_++, kMostDoublings)));
  }
  bool is_waiting(TimePoint now) const { return now < retry_at_; }
  uint32_t failures() const { return failures_; }

 private:
  static constexpr Duration kLongest = std::chrono::minutes(5);
  static constexpr Duration kForgetAfter = std::chrono::minutes(10);
  static constexpr uint32_t kMostDoublings = 16;

  TimePoint retry_at_;
  uint32_t failures_ = 0;
};

}  // namespace wavemeter::counters
