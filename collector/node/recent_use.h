#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/model/workload.h"

namespace wavemeter {

// A device's last ten seconds or so, for a view that has no counters for Prometheus to take rates of.
struct RecentUse {
  std::map<std::string, double, std::less<>> rates;  // of each event that was counted, per counted second
  std::vector<double> busy_cycle_rates;              // grbm_busy's, for each XCC that has a series
  std::optional<double> busy;                        // the share of the time
  // The oldest pod or job for which the device is reserved, else the oldest that is on it.
  std::optional<WorkloadId> owner;
};

}  // namespace wavemeter
