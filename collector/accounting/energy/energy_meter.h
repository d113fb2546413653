#pragma once

#include <optional>

#include "collector/model/power_reading.h"

namespace wavemeter::energy {

// What an averaging power sensor is taken to average over.
inline constexpr double kSensorSeconds = 1;

// The time between two readings.
struct Interval {
  double joules = 0;
  double measured_seconds = 0;  // the part that `joules` covers
  double unmeasured_seconds = 0;
  bool from_accumulator = false;
};

// Turns one socket's readings into energy: by the hardware's accumulator while that agrees with power, else by power.
class EnergyMeter {
 public:
  // Readings come in order of time.
  Interval advance(const PowerReading& reading);

  // Power, held to what the board can draw.
  std::optional<double> watts() const { return watts_; }

 private:
  Interval integrate_power(std::optional<double> watts, double seconds, bool after_rest) const;
  std::optional<double> accumulated_joules(const PowerReading& reading, double seconds) const;
  bool judge_accumulator(std::optional<double> joules, const Interval& by_power, const PowerReading& reading);

  // After a fault, the accumulator must be right this often in a row. The first may be catching up.
  static constexpr int kProbation = 3;

  std::optional<TimePoint> time_;
  std::optional<double> watts_;
  std::optional<uint64_t> accumulator_;
  double ceiling_watts_ = 2000;
  // Both over the same recent intervals, fading with age.
  double recent_by_accumulator_ = 0;
  double recent_by_power_ = 0;
  int good_in_a_row_ = kProbation;
};

}  // namespace wavemeter::energy
