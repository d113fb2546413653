#include "collector/sources/counters/busy_time.h"

#include <algorithm>
#include <utility>

#include "collector/sources/counters/plan.h"

namespace wavemeter::counters {
namespace {

constexpr double kFirmwareLagSeconds = 3;
constexpr double kBusyThroughout = 0.99;
constexpr double kNextToIdle = 0.001;
constexpr double kShortestClockSample = 0.05;

// Of the busiest XCC.
std::optional<double> cycles_of(const CounterWindow& window, std::string_view event) {
  for (const EventCounts* counts : window.events) {
    if (counts->layout->event == event) return static_cast<double>(std::ranges::max(counts->values));
  }
  return std::nullopt;
}

}  // namespace

void BusyTime::note_firmware(std::optional<double> ratio) {
  last_ratio_ = ratio;
  fresh_sum_ += ratio.value_or(0);
  fresh_count_ += ratio ? 1 : 0;
}

std::optional<double> BusyTime::take_firmware() {
  const int count = std::exchange(fresh_count_, 0);
  const double sum = std::exchange(fresh_sum_, 0);
  return count > 0 ? std::optional(sum / count) : last_ratio_;
}

BusyTime::Cycles BusyTime::judge_cycles(const CounterWindow& window, double seconds, double nominal_hertz) {
  const auto busy = cycles_of(window, "grbm_busy");
  const auto all = cycles_of(window, "grbm_count");
  if (!busy || !all || seconds <= 0) return {};
  // An idle clock is never the faster one.
  const double most = *all > 0 ? std::min(*busy / *all, 1.0) : 0;
  const auto share_at = [&](double hertz) { return std::min(*busy / hertz / seconds, most); };
  if (most >= kBusyThroughout && seconds >= kShortestClockSample) busy_hertz_ = *all / seconds;
  return {
      .least = share_at(nominal_hertz * kBoost), .most = most, .likely = share_at(busy_hertz_.value_or(nominal_hertz))};
}

BusySigns BusyTime::add(const CounterWindow& window, Duration counted, double nominal_hertz) {
  const Cycles cycles = judge_cycles(window, to_seconds(counted), nominal_hertz);
  const auto firmware = take_firmware();
  verdicts_.last_ratio.reset();
  if (!firmware && !cycles.likely) return {};
  const double length = to_seconds(window.end - window.begin);
  room_seconds_ = std::min(room_seconds_, kFirmwareLagSeconds) + cycles.most * length;
  owed_seconds_ = std::max(owed_seconds_, 0.0) + cycles.least * length;
  const double claimed = firmware.value_or(cycles.likely.value_or(0)) * length;
  const double busy = std::min({std::max(claimed, owed_seconds_ - kFirmwareLagSeconds), room_seconds_, length});
  room_seconds_ -= busy;
  owed_seconds_ -= busy;
  verdicts_ = {.busy = verdicts_.busy + from_seconds(busy),
               .measured = verdicts_.measured + (window.end - window.begin),
               .last_ratio = busy / length};
  // A clock that stands still may be a stuck one.
  if (!cycles.likely || cycles_of(window, "grbm_count") == 0) return {.seems_idle = firmware == 0};
  return {from_seconds(*cycles.likely * length), cycles.most < kNextToIdle};
}

}  // namespace wavemeter::counters
