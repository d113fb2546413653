#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/workload.h"

namespace wavemeter::energy {

// Whole numbers, so that shares add up exactly.
using Microjoules = uint64_t;

constexpr double to_joules(Microjoules energy) { return static_cast<double>(energy) / 1e6; }

struct Energy {
  Microjoules active = 0;
  Microjoules idle = 0;

  Microjoules total() const { return active + idle; }
  Energy& operator+=(const Energy& other) {
    active += other.active;
    idle += other.idle;
    return *this;
  }
  bool operator==(const Energy&) const = default;
};

struct Coefficient {
  std::string term;   // an event, "busy" or "clock"
  double joules = 0;  // for each event, busy second or busy clock cycle
};

struct ModelReport {
  std::string_view method;  // what split the latest step: counters or busy_time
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
  std::optional<double> idle_watts;  // learned or configured
  // Means over the latest step, or empty where it measured nothing.
  std::optional<double> step_active_watts;
  std::optional<double> step_idle_watts;
  ModelReport model;
};

struct WorkloadEnergy {
  DeviceId device = 0;
  WorkloadId workload = kUnattributed;
  Energy energy;
  double active_watts = 0;  // the mean over the latest step
};

// Active energy over all GPUs and containers, also those containers that have expired.
struct PodEnergy {
  std::string uid;
  std::string name;
  std::string pod_namespace;
  Microjoules active = 0;
  double active_watts = 0;
};

// Sockets and workloads advance at the same step.
struct EnergySnapshot {
  std::vector<SocketEnergy> sockets;      // sorted by address
  std::vector<WorkloadEnergy> workloads;  // sorted by workload, then device
  std::vector<PodEnergy> pods;            // sorted by uid
};

}  // namespace wavemeter::energy
