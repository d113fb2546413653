#pragma once

#include <array>
#include <span>

#include "collector/sources/counters/window_queue.h"

namespace wavemeter::counters {

// How full a pass's 32-bit cells are, and so when to clear them. Each clearing loses the time of one read, so it waits
// for a rest, or for as long as is safe.
class Headroom {
 public:
  void note_read(const PendingWindow& window, std::span<const std::byte> results);
  void note_start(bool same_events);

  // Of a read that comes `elapsed` after the last, and is followed by a window of `next`.
  bool calls_for_clearing(const Pass& pass, bool clock_gated, Duration elapsed, Duration next) const;

 private:
  // Of an event's fullest and fastest cell.
  struct Fill {
    double level = 0;
    double per_second = 0;
  };
  std::array<Fill, protocol::kMaxEventsPerPass> fills_{};
  Duration rest_{};  // since a cell last moved
};

}  // namespace wavemeter::counters
