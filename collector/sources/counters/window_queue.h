#pragma once

#include <bitset>
#include <list>
#include <memory>

#include "collector/sources/counters/plan.h"

namespace wavemeter::counters {

// A window that has ended, and waits to learn who was active in it.
struct PendingWindow {
  TimePoint begin;
  TimePoint end;
  std::shared_ptr<const Pass> pass;                    // null where nothing was counted
  Duration counted{};                                  // less than the window after a START
  Duration longest{};                                  // the most time that can have passed between the two samples
  std::vector<EventCounts> counts;                     // the first ones are the differences of the pass's events
  std::bitset<protocol::kMaxEventsPerPass> saturated;  // the events with a cell at its ceiling
  bool clock_gated = false;
  bool slept = false;  // GFXOFF wiped the counters, and `counts` are zeros that hold only if no work ran

  // The GPU samples its counters a little after the window's end, so they may hold work that began until then.
  TimePoint sampled_by() const { return pass ? end + (longest - counted) : end; }
};

// One device's windows, each beginning where the last ended. Their memory is reused.
class WindowQueue {
 public:
  explicit WindowQueue(TimePoint begin) : edge_(begin) {}

  // Where the next window begins.
  TimePoint edge() const { return edge_; }
  TimePoint sampled_by() const { return pending_.empty() ? edge_ : pending_.back().sampled_by(); }
  // Where the earliest one that is not yet settled begins.
  TimePoint settled_until() const { return pending_.empty() ? edge_ : pending_.front().begin; }

  // Adds one in which nothing was counted.
  PendingWindow& push(TimePoint end) {
    if (spare_.empty()) spare_.emplace_back();
    pending_.splice(pending_.end(), spare_, spare_.begin());
    PendingWindow& window = pending_.back();
    window.begin = edge_;
    window.end = edge_ = std::max(end, edge_ + Duration(1));
    window.pass.reset();
    window.slept = false;
    return window;
  }

  const PendingWindow* front() const { return pending_.empty() ? nullptr : &pending_.front(); }
  PendingWindow* front() { return pending_.empty() ? nullptr : &pending_.front(); }
  void pop() { spare_.splice(spare_.begin(), pending_, pending_.begin()); }

 private:
  TimePoint edge_;
  std::list<PendingWindow> pending_;
  std::list<PendingWindow> spare_;
};

}  // namespace wavemeter::counters
