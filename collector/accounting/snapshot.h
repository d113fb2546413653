#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/accounting/energy/snapshot.h"
#include "collector/model/account.h"
#include "collector/model/launches.h"

namespace wavemeter::accounting {

struct EventTotal {
  EventCounts counts;
  Duration counted{};
};

// Also of a device that has gone.
struct DeviceTotals {
  DeviceId id = 0;
  std::string gpu;
  std::optional<uint32_t> partition;
  std::vector<EventTotal> events;
  PacketTotals packets;  // since this daemon started
};

// A workload that has series.
struct WorkloadTotals {
  WorkloadId id = kUnattributed;
  Identity identity;  // no two have the same labels
  std::vector<Usage> devices;
  // Active energy that `devices` holds of earlier containers, and that it lacks of the pod's workloads that have ended.
  // These are for Kepler's view, and like it leave APUs out.
  Microjoules of_earlier_containers = 0;
  Microjoules of_ended_siblings = 0;
};

// A process that is on a GPU, or lately was.
struct ProcessTotals {
  ProcessKey key;
  std::string comm;
  std::vector<int32_t> ancestors;
  WorkloadId workload = kUnattributed;
  std::vector<Usage> devices;
  bool has_series = false;  // --collector.processes is on, and it fits within workloads.max_series
};

// What has not changed is shared with earlier snapshots.
struct AccountingSnapshot {
  std::vector<DeviceTotals> devices;                             // in the dimensions of counters.dimensions
  std::vector<std::shared_ptr<const WorkloadTotals>> workloads;  // sorted by id
  std::vector<std::shared_ptr<const ProcessTotals>> processes;   // one for each pid: the latest
  std::vector<energy::SocketEnergy> sockets;                     // sorted by address
  bool process_series = false;                                   // --collector.processes
  size_t workload_count = 0;                                     // those that count against workloads.max_workloads
  size_t series_count = 0;                                       // those that count against workloads.max_series
  size_t waiting_for_name = 0;
  size_t untracked_processes = 0;  // on a GPU now, but past the limit of process totals or series
  size_t max_workloads = 0;
  size_t max_series = 0;
};

// What a daemon that stops hands to the next one, so that its series go on.
struct Carryover {
  struct Workload {
    WorkloadTotals totals;
    std::optional<Duration> finished_for;  // empty while it runs
  };

  WallTime stopped;
  std::vector<DeviceTotals> devices;  // by id, with every hardware cell
  std::vector<Workload> workloads;
  std::map<std::string, energy::SocketTotals> sockets;
};

}  // namespace wavemeter::accounting
