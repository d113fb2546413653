#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "collector/activity/snapshot.h"
#include "collector/counters/snapshot.h"
#include "collector/energy/snapshot.h"
#include "collector/ledger/snapshot.h"
#include "collector/model/device.h"
#include "collector/model/status.h"
#include "collector/sensors/snapshot.h"
#include "collector/workloads/snapshot.h"

namespace wavemeter {

// The first load counts as a success.
struct ReloadState {
  bool last_succeeded = true;
  std::chrono::system_clock::time_point last_success = std::chrono::system_clock::now();
  uint64_t successes = 0;
  uint64_t failures = 0;
};

// All that is known of the node at one moment. Its sums agree with each other.
struct Snapshot {
  TimePoint taken;
  std::string node_name;
  std::vector<Device> devices;  // those that are there now, sorted by address and partition
  counters::CounterSnapshot counters;
  workloads::RegistrySnapshot registry;
  ledger::LedgerSnapshot ledger;
  activity::ActivitySnapshot activity;
  sensors::SensorSnapshot sensors;
  energy::EnergySnapshot energy;
  std::vector<SourceStatus> statuses;  // of every source
  ReloadState reload;
  bool ready = false;   // every source has had its first try
  bool kepler = false;  // --collector.kepler
};

}  // namespace wavemeter
