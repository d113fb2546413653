#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/accounting/snapshot.h"
#include "collector/sources/counters/snapshot.h"

namespace wavemeter {

// A device's totals of a moment ago.
struct Mark {
  struct Total {
    uint64_t count = 0;
    Duration counted{};
  };

  TimePoint time;
  TimePoint settled_until;
  counters::BusyTotals busy;
  std::map<std::string, Total> events;
  std::vector<uint64_t> busy_cycles;
  std::vector<std::shared_ptr<const accounting::WorkloadTotals>> workloads;  // sorted by id
};

// A device's last ten seconds or so, for views that have no Prometheus to take rates.
struct RecentUse {
  std::map<std::string, double, std::less<>> rates;  // of each event that was counted, per counted second
  std::vector<double> busy_cycle_rates;              // grbm_busy's, for each XCC that has a series
  std::optional<double> busy;                        // the share of the time
  std::shared_ptr<const Mark> moment_ago;            // the latest since which every event has been counted
  // With --collector.dme: the oldest pod or job for which the device is reserved, else the oldest that is on it.
  std::optional<WorkloadId> owner;
};

}  // namespace wavemeter
