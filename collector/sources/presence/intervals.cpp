#include "collector/sources/presence/intervals.h"

#include <algorithm>

namespace wavemeter::activity {

void IntervalSet::add(Interval interval) {
  if (interval.end <= interval.begin) return;
  const auto first = std::ranges::lower_bound(intervals_, interval.begin, {}, &Interval::end);
  const auto last = std::ranges::upper_bound(first, intervals_.end(), interval.end, {}, &Interval::begin);
  if (first == last) {
    intervals_.insert(first, interval);
    if (intervals_.size() >= kCapacity) join_pairs();
    return;
  }
  *first = {std::min(interval.begin, first->begin), std::max(interval.end, (last - 1)->end)};
  intervals_.erase(first + 1, last);
}

void IntervalSet::drop_before(TimePoint time) {
  intervals_.erase(intervals_.begin(), std::ranges::upper_bound(intervals_, time, {}, &Interval::end));
  if (!intervals_.empty()) intervals_.front().begin = std::max(intervals_.front().begin, time);
}

bool IntervalSet::take(Interval window) {
  drop_before(window.begin);
  const bool overlaps = !intervals_.empty() && intervals_.front().overlaps(window);
  drop_before(window.end);
  return overlaps;
}

void IntervalSet::join_pairs() {
  static_assert(kCapacity % 2 == 0);
  for (size_t i = 0; i < kCapacity / 2; ++i) {
    intervals_[i] = {intervals_[2 * i].begin, intervals_[2 * i].end + intervals_[2 * i + 1].length()};
  }
  intervals_.resize(kCapacity / 2);
}

}  // namespace wavemeter::activity
