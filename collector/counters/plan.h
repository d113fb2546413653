#pragma once

#include <span>
#include <vector>

#include "base/result.h"
#include "collector/model/counts.h"
#include "collector/protocol/messages.h"
#include "pm4/events.h"
#include "pm4/topology.h"

namespace wavemeter::counters {

struct PlannedEvent {
  pm4::Event event;
  protocol::EventCode code;
  EventLayoutPtr layout;
  std::vector<uint32_t> offsets;  // of each cell in the result buffer
  bool narrow = false;            // its cells are 32 bits wide
  Duration wraps_after = Duration::max();
};

// Events that are counted at the same time.
struct Pass {
  std::vector<PlannedEvent> events;
  uint32_t result_bytes = 0;
  Duration longest_window = Duration::max();  // leaves room to be late before a cell can wrap
};

// How one device counts a set of events.
struct Plan {
  std::vector<Pass> passes;
  double peak_hertz = 0;
};

Result<Plan> make_plan(const pm4::Target& target, const pm4::Topology& topology, std::span<const pm4::Event> events,
                       uint32_t max_clock_mhz);

}  // namespace wavemeter::counters
