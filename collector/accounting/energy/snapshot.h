#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/model/account.h"

namespace wavemeter::energy {

// Steps end with the first reading after each multiple of this, on all sockets alike.
inline constexpr Duration kStep = std::chrono::seconds(4);

// A workload on a device.
struct AccountKey {
  WorkloadId workload = kUnattributed;
  DeviceId device = 0;
  auto operator<=>(const AccountKey&) const = default;
};

// One account's part of one step.
struct Share {
  AccountKey account;
  Energy energy;
  double active_watts = 0;
  TimePoint step_end;
};

struct SocketTotals {
  Energy energy;
  double unmeasured_seconds = 0;
};

struct Coefficient {
  std::string term;   // an event, "busy" or "clock"
  double joules = 0;  // for each event, busy second or busy clock cycle
};

struct ModelReport {
  std::string_view method;  // what split the latest step: counters, waves or busy_time
  std::string_view reason;  // ok, learning, no_counters or poor_fit
  std::vector<Coefficient> coefficients;
  std::optional<double> error_ratio;
};

// A physical GPU whose power has been read.
struct SocketEnergy {
  std::string gpu;
  std::string_view source;  // accumulator or power
  Energy energy;
  double unmeasured_seconds = 0;
  std::optional<TimePoint> split_until;
  std::optional<double> idle_watts;  // learned or configured
  // Means over the latest step, or empty where it measured nothing.
  std::optional<double> step_active_watts;
  std::optional<double> step_idle_watts;
  ModelReport model;
};

}  // namespace wavemeter::energy
