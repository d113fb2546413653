#include "collector/counters/differences.h"

#include <cstring>

namespace wavemeter::counters {
namespace {

// Far above any event's own bound, since those are estimates and a false alarm would lose the whole window.
constexpr double kImpossibleStepPerClock = 65536;

template <typename Cell>
Cell advance(std::span<const std::byte> before, std::span<const std::byte> after, uint32_t offset) {
  Cell first = 0;
  Cell second = 0;
  std::memcpy(&first, &before[offset], sizeof first);
  std::memcpy(&second, &after[offset], sizeof second);
  return second - first;
}

}  // namespace

bool take_differences(const Pass& pass, std::span<const std::byte> before, std::span<const std::byte> after,
                      double clocks, std::vector<EventCounts>& out) {
  if (out.size() < pass.events.size()) out.resize(pass.events.size());
  uint64_t largest = 0;
  for (size_t index = 0; index < pass.events.size(); ++index) {
    const PlannedEvent& event = pass.events[index];
    EventCounts& counts = out[index];
    counts.layout = event.layout;
    counts.values.resize(event.offsets.size());
    for (size_t cell = 0; cell < event.offsets.size(); ++cell) {
      const uint32_t offset = event.offsets[cell];
      counts.values[cell] =
          event.narrow ? advance<uint32_t>(before, after, offset) : advance<uint64_t>(before, after, offset);
      if (!event.narrow) largest = std::max(largest, counts.values[cell]);
    }
  }
  // A fall shows as an advance of nearly 2^64.
  return static_cast<double>(largest) <= clocks * kImpossibleStepPerClock;
}

}  // namespace wavemeter::counters
