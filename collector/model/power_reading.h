#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace wavemeter {

// From gpu_metrics 1.4 on this is documented. For older revisions it is what AMD's own tools assume.
inline constexpr double kJoulesPerAccumulatorCount = 1.0 / 65536;

// What one read of a socket says about its energy. A suspended GPU gives a reading with no values.
struct PowerReading {
  std::string gpu;
  TimePoint time;
  std::optional<double> watts;
  bool averaged = true;  // `watts` is the firmware's mean over about a second, not the value of an instant
  std::optional<uint64_t> accumulator;
  std::optional<double> max_watts;  // the highest power cap that the board allows
  std::optional<double> clock_hertz;
  std::optional<double> busy;
  bool after_rest = false;  // the socket was idle, and has been left alone on purpose since the last reading
  bool second_die = false;  // of an MI250: the first die's readings cover both
};

}  // namespace wavemeter
