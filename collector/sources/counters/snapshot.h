#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "collector/model/counts.h"
#include "collector/model/status.h"
#include "pm4/events.h"
#include "pm4/topology.h"

namespace wavemeter::counters {

struct EventTotals {
  pm4::Event event;
  // These two are filled in from accounting.
  EventCounts counts;      // in the dimensions of counters.dimensions; no layout until it has been counted
  Duration counted{};      // how long
  uint64_t dropped = 0;    // windows in which a cell reached its ceiling
  bool stuck = false;      // it stays at zero under load, or the perfmon clock that it needs is gated
  bool published = false;  // its counts were measured and are to be believed
};

struct SkippedEvent {
  std::string name;
  std::string_view reason;  // not_on_target, no_profiler_ioctl, older_queues or clock_gated
};

struct BusyTotals {
  Duration busy{};
  Duration measured{};
  std::optional<double> last_ratio;  // of the latest window
};

// The sampler is among the users.
struct SlotUse {
  uint32_t used = 0;
  uint32_t available = 0;
};

struct DeviceCounters {
  DeviceId device = 0;
  std::optional<pm4::Topology> topology;  // empty on a target without tables
  std::vector<std::pair<std::string, uint32_t>> block_instances;
  std::vector<EventTotals> events;
  std::vector<SkippedEvent> skipped;
  bool counting = false;
  bool paused = false;
  Duration window{};
  uint32_t passes = 0;
  uint64_t windows = 0;  // read and kept
  std::optional<TimePoint> last_read;
  TimePoint settled_until;  // the end of the latest window that is in the accounts, with counters or without
  std::map<std::string_view, uint64_t> dropped_windows;  // by reason
  std::map<std::string_view, uint64_t> restarts;         // by reason
  std::map<std::string_view, uint64_t> faults;           // by reason
  BusyTotals busy;
  std::optional<SlotUse> queue_slots;
  std::optional<SlotUse> process_slots;

  const EventTotals* find(std::string_view event) const {
    const auto found = std::ranges::find_if(events, [&](const EventTotals& each) { return each.event.name == event; });
    return found == events.end() ? nullptr : &*found;
  }
};

struct CounterSnapshot {
  std::vector<DeviceCounters> devices;  // in the order of the node's devices
  std::vector<SourceStatus> statuses;   // sampler; for each device counters, profiler_ioctl and power_state
  std::optional<int32_t> sampler_pid;
  uint64_t sampler_starts = 0;
  std::map<std::string_view, uint64_t> sampler_failures;  // by reason
  std::string rocr_library;                               // the file that the sampler last loaded
  std::string rocr_version;                               // of the runtime's interface, such as 1.14

  const DeviceCounters* find(DeviceId id) const {
    const auto found = std::ranges::find(devices, id, &DeviceCounters::device);
    return found == devices.end() ? nullptr : &*found;
  }

  // False for an event that is stuck or no longer asked for: workloads' shares of it have no series either.
  bool is_published(DeviceId id, std::string_view event) const {
    const DeviceCounters* device = find(id);
    const EventTotals* totals = device != nullptr ? device->find(event) : nullptr;
    return totals != nullptr && totals->published;
  }
};

}  // namespace wavemeter::counters
