#include "collector/sources/counters/headroom.h"

#include <algorithm>

namespace wavemeter::counters {
namespace {

// Work may have begun since the last read. Real work stays well below an event's structural bound.
constexpr double kSuddenShareOfMost = 0.5;
// Clearing loses nothing while the GPU rests, and a short job that finds the cells empty is counted exactly.
constexpr Duration kShortestRest = std::chrono::milliseconds(180);
constexpr double kWorthClearingAtRest = kNarrowCeiling / 32.0;

}  // namespace

void Headroom::note_read(const PendingWindow& window, std::span<const std::byte> results) {
  rest_ += window.counted;
  for (size_t index = 0; index < window.pass->events.size(); ++index) {
    const PlannedEvent& event = window.pass->events[index];
    if (!event.narrow) continue;
    const auto advance = static_cast<double>(std::ranges::max(window.counts[index].values));
    if (advance > 0 && event.counts_with(window.clock_gated)) rest_ = {};
    fills_.at(index) = {.level = static_cast<double>(event.fullest_cell(results)),
                        .per_second = advance / to_seconds(std::max(window.counted, Duration(1)))};
  }
}

void Headroom::note_start(bool same_events) {
  for (Fill& fill : fills_) fill = {.per_second = same_events ? fill.per_second : 0};
}

bool Headroom::calls_for_clearing(const Pass& pass, bool clock_gated, Duration elapsed, Duration next) const {
  for (size_t index = 0; index < pass.events.size(); ++index) {
    const PlannedEvent& event = pass.events[index];
    if (!event.narrow || !event.counts_with(clock_gated)) continue;
    const Fill& fill = fills_.at(index);
    if (rest_ >= kShortestRest && fill.level >= kWorthClearingAtRest) return true;
    const double unread = std::max(fill.per_second * to_seconds(elapsed),
                                   kSuddenShareOfMost * event.most_per_second * to_seconds(std::min(elapsed, next)));
    const double to_come = std::max(fill.per_second, event.most_per_second) * to_seconds(next);
    if (fill.level + unread + to_come >= kNarrowCeiling) return true;
  }
  return false;
}

}  // namespace wavemeter::counters
