#include "collector/accounting/energy/energy_meter.h"

#include <algorithm>
#include <cmath>

namespace wavemeter::energy {
namespace {

// Boards overshoot their cap for moments.
constexpr double kOvershoot = 1.25;
// Up to this, a late reading stands for the whole time since the last.
constexpr double kLongestRegularSeconds = 2.5;
constexpr double kLongestBridgedSeconds = 30;
constexpr double kFadeSeconds = 15;
// How far apart, as a factor, the two sources may be. Samples of an instant can all meet a periodic load in one phase,
// so they only tell whether the accumulator lies between an idle board and a full one.
constexpr double kToleranceOfMeans = 1.25;
constexpr double kToleranceOfInstants = 16;
// An accumulator that shows less than this part of the lower of two readings has all but stopped.
constexpr double kStalledBesideMeans = 0.2;

}  // namespace

Interval EnergyMeter::advance(const PowerReading& reading) {
  if (reading.max_watts) ceiling_watts_ = *reading.max_watts * kOvershoot;
  const auto watts = reading.watts ? std::optional(std::clamp(*reading.watts, 0.0, ceiling_watts_)) : std::nullopt;
  Interval interval;
  if (time_ && reading.time > *time_) {
    const double seconds = to_seconds(reading.time - *time_);
    interval = integrate_power(watts, seconds, reading.after_rest);
    const std::optional<double> joules = accumulated_joules(reading, seconds);
    if (judge_accumulator(joules, interval, reading)) {
      interval = {.joules = *joules, .measured_seconds = seconds, .from_accumulator = true};
    }
  }
  time_ = std::max(reading.time, time_.value_or(reading.time));
  watts_ = watts;
  accumulator_ = reading.accumulator;
  return interval;
}

Interval EnergyMeter::integrate_power(std::optional<double> watts, double seconds, bool after_rest) const {
  if (!watts) return {.unmeasured_seconds = seconds};
  if (seconds <= kLongestRegularSeconds) return {.joules = *watts * seconds, .measured_seconds = seconds};
  const double gap = seconds - kSensorSeconds;
  if (!after_rest || !watts_ || seconds > kLongestBridgedSeconds) {
    return {.joules = *watts * kSensorSeconds, .measured_seconds = kSensorSeconds, .unmeasured_seconds = gap};
  }
  // The socket was idle, so the lower end tells best what lay between.
  return {.joules = *watts * kSensorSeconds + std::min(*watts, *watts_) * gap, .measured_seconds = seconds};
}

std::optional<double> EnergyMeter::accumulated_joules(const PowerReading& reading, double seconds) const {
  if (!reading.accumulator || !accumulator_) return std::nullopt;
  uint64_t counts = *reading.accumulator - *accumulator_;
  // Some firmware counts in 32 bits, whatever the width of the field.
  if (*reading.accumulator < *accumulator_ && *accumulator_ <= UINT32_MAX) counts &= UINT32_MAX;
  const double joules = static_cast<double>(counts) * kJoulesPerAccumulatorCount;
  const double lower_watts = std::min(watts_.value_or(0), reading.watts.value_or(0));
  // Anything can have happened in a gap, as between two instants.
  const bool known_between = reading.averaged && seconds <= kLongestRegularSeconds;
  const double stalled = known_between ? kStalledBesideMeans : 1 / kToleranceOfInstants;
  if (joules <= stalled * std::min(lower_watts, ceiling_watts_) * seconds || joules > ceiling_watts_ * seconds) {
    return std::nullopt;
  }
  return joules;
}

bool EnergyMeter::judge_accumulator(std::optional<double> joules, const Interval& by_power,
                                    const PowerReading& reading) {
  if (joules && by_power.unmeasured_seconds == 0 && by_power.measured_seconds <= kLongestRegularSeconds) {
    const double fade = std::exp(-by_power.measured_seconds / kFadeSeconds);
    recent_by_accumulator_ = recent_by_accumulator_ * fade + *joules;
    recent_by_power_ = recent_by_power_ * fade + by_power.joules;
  }
  const double tolerance = reading.averaged ? kToleranceOfMeans : kToleranceOfInstants;
  const bool agrees =
      recent_by_accumulator_ <= recent_by_power_ * tolerance && recent_by_power_ <= recent_by_accumulator_ * tolerance;
  good_in_a_row_ = joules && agrees ? std::min(good_in_a_row_ + 1, kProbation) : 0;
  return good_in_a_row_ == kProbation;
}

}  // namespace wavemeter::energy
