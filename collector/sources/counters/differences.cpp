#include "collector/sources/counters/differences.h"

namespace wavemeter::counters {
namespace {

// Far above any event's own bound, since those are estimates and a false alarm would lose the whole window.
constexpr double kImpossibleStepPerClock = 65536;

}  // namespace

bool take_differences(const Pass& pass, std::span<const std::byte> before, std::span<const std::byte> after,
                      double clocks, PendingWindow& window) {
  if (window.counts.size() < pass.events.size()) window.counts.resize(pass.events.size());
  uint64_t largest = 0;
  for (size_t index = 0; index < pass.events.size(); ++index) {
    const PlannedEvent& event = pass.events[index];
    EventCounts& counts = window.counts[index];
    counts.layout = event.layout;
    counts.values.resize(event.offsets.size());
    for (size_t cell = 0; cell < event.offsets.size(); ++cell) {
      counts.values[cell] = event.cell(after, cell) - event.cell(before, cell);
      // A cell that runs free may do anything.
      if (event.counts_with(window.clock_gated)) largest = std::max(largest, counts.values[cell]);
    }
    window.saturated[index] = event.narrow && event.fullest_cell(after) == kNarrowCeiling;
  }
  // A fall shows as an advance of nearly 2^64.
  return static_cast<double>(largest) <= clocks * kImpossibleStepPerClock;
}

}  // namespace wavemeter::counters
