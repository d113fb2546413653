#pragma once

#include <span>
#include <vector>

#include "base/result.h"
#include "collector/model/counts.h"
#include "collector/sampler/protocol/messages.h"
#include "pm4/events.h"
#include "pm4/topology.h"

namespace wavemeter::counters {

inline constexpr uint64_t kNarrowCeiling = UINT32_MAX;
inline constexpr double kBoost = 1.25;  // Radeons run above the clock that KFD reports

constexpr double nominal_hertz(uint32_t max_clock_mhz) { return max_clock_mhz != 0 ? max_clock_mhz * 1e6 : 3e9; }

struct PlannedEvent {
  pm4::Event event;
  protocol::EventCode code;
  EventLayoutPtr layout;
  std::vector<uint32_t> offsets;  // of each cell in the result buffer
  bool narrow = false;            // its cells are 32 bits wide, and stop at kNarrowCeiling
  double most_per_second = 0;     // that one cell can count
  bool needs_perfmon_clock = false;
  bool may_miss_older_queues = false;

  uint64_t cell(std::span<const std::byte> results, size_t index) const;
  uint64_t fullest_cell(std::span<const std::byte> results) const;
  bool counts_with(bool clock_gated) const { return !clock_gated || !needs_perfmon_clock; }
};

// Events that are counted at the same time.
struct Pass {
  std::vector<PlannedEvent> events;
  uint32_t result_bytes = 0;

  void name_events_in(protocol::Request& request) const;
  // Leaves room to be late before an empty cell can fill.
  Duration longest_window(bool clock_gated) const;
};

// How one device counts a set of events.
struct Plan {
  std::vector<Pass> passes;
  double peak_hertz = 0;

  const PlannedEvent* find(std::string_view event) const;
};

Result<Plan> make_plan(const pm4::Target& target, const pm4::Topology& topology, std::span<const pm4::Event> events,
                       uint32_t max_clock_mhz);

}  // namespace wavemeter::counters
