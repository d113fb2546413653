#pragma once

#include <algorithm>

#include "base/time.h"

namespace wavemeter::activity {

// Allows a share of one core, and saves up what is not used.
class CpuBudget {
 public:
  CpuBudget(double share, Duration most_saved) : share_(share), most_saved_(most_saved), left_(most_saved) {}

  bool allows(TimePoint now) {
    if (now > refilled_) left_ = std::min(left_ + from_seconds(share_ * to_seconds(now - refilled_)), most_saved_);
    refilled_ = std::max(refilled_, now);
    return left_ > Duration::zero();
  }
  void spend(Duration time) { left_ -= time; }

 private:
  double share_;
  Duration most_saved_;
  Duration left_;
  TimePoint refilled_;
};

}  // namespace wavemeter::activity
