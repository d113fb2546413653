#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "collector/accounting/snapshot.h"
#include "collector/health/snapshot.h"
#include "collector/model/device.h"
#include "collector/model/status.h"
#include "collector/node/recent_use.h"
#include "collector/sources/counters/snapshot.h"
#include "collector/sources/presence/snapshot.h"
#include "collector/sources/sensors/snapshot.h"
#include "collector/store/snapshot.h"
#include "config/settings.h"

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
  accounting::AccountingSnapshot accounting;
  activity::ActivitySnapshot activity;
  sensors::SensorSnapshot sensors;
  std::optional<store::StoreSnapshot> store;  // only the daemon has one
  std::vector<SourceStatus> statuses;         // of every source
  ReloadState reload;
  bool ready = false;                     // every source has had its first try
  bool kepler = false;                    // --collector.kepler
  std::vector<health::GpuHealth> health;  // sorted by address; also of the GPUs that have gone
  std::optional<config::Dme> dme;         // with --collector.dme
  std::map<DeviceId, RecentUse> recent;
};

}  // namespace wavemeter
