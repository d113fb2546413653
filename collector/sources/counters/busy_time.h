#pragma once

#include <optional>

#include "collector/model/counts.h"
#include "collector/sources/counters/snapshot.h"

namespace wavemeter::counters {

// For how long one device was busy. Busy cycles over all cycles do not say: the clock falls or stops in between.
// The firmware does measure time, but may show idle queues as load, or none beside a profiler. So its reading is taken,
// within the bounds that the cycles set.
class BusyTime {
 public:
  // About once a second. Empty where the firmware says nothing of this device.
  void note_firmware(std::optional<double> ratio);
  // Each of the device's windows, in order. `counted` is the part of it that its events cover.
  BusySigns add(const CounterWindow& window, Duration counted, double nominal_hertz);

  const BusyTotals& totals() const { return verdicts_; }

 private:
  // Shares of a window's time.
  struct Cycles {
    double least = 0;
    double most = 1;
    std::optional<double> likely;
  };

  Cycles judge_cycles(const CounterWindow& window, double seconds, double nominal_hertz);
  std::optional<double> take_firmware();

  std::optional<double> last_ratio_;
  double fresh_sum_ = 0;  // of the readings since the last window
  int fresh_count_ = 0;
  std::optional<double> busy_hertz_;  // in the last window that was busy throughout
  // The firmware's mean lags, so it is held to the bounds over seconds, not in each window.
  double room_seconds_ = 0;
  double owed_seconds_ = 0;
  BusyTotals verdicts_;
};

}  // namespace wavemeter::counters
