#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "collector/model/activity.h"

namespace wavemeter::counters {

// The profiler lock turns counting on in all later queues, but in the existing ones of only one partition. This knows
// whether another partition still has a process from before the lock.
class OlderQueues {
 public:
  // `locked_at` is empty where the lock misses nothing.
  void note_open(std::optional<TimePoint> locked_at, TimePoint now) {
    if (std::exchange(locked_at_, locked_at) == locked_at) return;
    owners_.clear();
    gather_until_ = locked_at ? now : TimePoint::min();
  }

  // Each of the device's windows, in order.
  void note_window(TimePoint begin, const WindowActivity& activity) {
    if (begin <= gather_until_) {
      for (const ProcessUse& use : activity.uses) {
        if (!use.only_memory) owners_.push_back(use.process);
      }
      return;
    }
    std::erase_if(owners_, [&](ProcessKey owner) {
      const auto use = std::ranges::find(activity.uses, owner, &ProcessUse::process);
      return use == activity.uses.end() || use->only_memory;
    });
  }

  bool remain() const { return !owners_.empty(); }

 private:
  std::optional<TimePoint> locked_at_;
  TimePoint gather_until_ = TimePoint::min();
  std::vector<ProcessKey> owners_;
};

}  // namespace wavemeter::counters
