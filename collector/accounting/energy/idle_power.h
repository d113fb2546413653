#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "collector/accounting/energy/ring.h"

namespace wavemeter::energy {

// Learns idle power as the mean of the middle half of recent readings without load. A minimum would keep one bad zero
// for ever, and a low percentile would bill the sensor's noise to accounts.
class IdlePower {
 public:
  void add(double watts) { readings_.push(watts); }

  std::optional<double> watts() const {
    const size_t count = readings_.size();
    if (count == 0) return std::nullopt;
    std::array<double, kReadings> sorted{};
    for (size_t age = 0; age < count; ++age) sorted[age] = readings_.at_age(age);
    std::sort(sorted.data(), sorted.data() + count);
    const size_t cut = (count + 1) / 4;
    return std::accumulate(sorted.data() + cut, sorted.data() + count - cut, 0.0) /
           static_cast<double>(count - 2 * cut);
  }

 private:
  static constexpr size_t kReadings = 64;
  Ring<double, kReadings> readings_;
};

}  // namespace wavemeter::energy
