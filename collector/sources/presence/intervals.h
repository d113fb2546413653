#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace wavemeter::activity {

struct Interval {
  TimePoint begin;
  TimePoint end;

  Duration length() const { return end - begin; }
  TimePoint middle() const { return begin + length() / 2; }
  bool overlaps(const Interval& other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Interval&) const = default;
};

// The union of intervals, in order. Past its capacity it keeps their total length and blurs their places.
class IntervalSet {
 public:
  static constexpr size_t kCapacity = 8192;

  void add(Interval interval);
  void drop_before(TimePoint time);
  // Drops all up to the end of the window, and returns whether any lay in it.
  bool take(Interval window);
  std::span<const Interval> intervals() const { return intervals_; }

 private:
  void join_pairs();

  std::vector<Interval> intervals_;
};

}  // namespace wavemeter::activity
