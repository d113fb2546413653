#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"

namespace wavemeter::accounting {

// How fast one party made one event count while it ran alone. Recent windows weigh most.
class LearnedRate {
 public:
  void add(uint64_t count, Duration alone) {
    const double seconds = to_seconds(alone);
    const double kept = kMemorySeconds / (kMemorySeconds + seconds);
    count_ = (count_ * kept) + static_cast<double>(count);
    seconds_ = (seconds_ * kept) + seconds;
  }

  std::optional<double> per_second() const {
    return seconds_ >= kLeastSeconds ? std::optional(count_ / seconds_) : std::nullopt;
  }

 private:
  static constexpr double kMemorySeconds = 1.0;
  static constexpr double kLeastSeconds = 0.05;  // a shorter stretch is mostly the error of its edges
  double count_ = 0;
  double seconds_ = 0;
};

// For what part of its windows a party was found at work. Reads are samples, so this needs many of them.
class Duty {
 public:
  void add(double part) {
    windows_ = std::min(windows_ + 1, kMemoryWindows);
    mean_ += (part - mean_) / windows_;
  }
  double mean() const { return mean_; }

 private:
  static constexpr double kMemoryWindows = 50;
  double windows_ = 0;
  double mean_ = 0;
};

// What is remembered of a workload or a process on one device, for the estimates of later windows.
struct History {
  std::vector<LearnedRate> rates;  // by event slot
  TimePoint last_active = TimePoint::min();
  uint32_t hidden_windows = 0;                    // in a row, that it was given for load under a drained queue
  TimePoint runs_ahead_until = TimePoint::min();  // its read index has lately passed a kernel that still ran
  Duty duty;
};

}  // namespace wavemeter::accounting
