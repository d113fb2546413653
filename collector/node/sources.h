#pragma once

#include "collector/activity/activity_monitor.h"
#include "collector/counters/counter_service.h"
#include "collector/energy/energy_ledger.h"
#include "collector/ledger/ledger.h"
#include "collector/node/discoverer.h"
#include "collector/node/snapshot.h"
#include "collector/node/status_log.h"
#include "collector/sensors/sensor_monitor.h"
#include "collector/workloads/workload_registry.h"

namespace wavemeter::node {

// Every source on the node, and the flow of their data into the ledgers. No call waits.
// Not thread-safe, and step() must always run on the same thread.
class Sources {
 public:
  Sources(const config::Settings& settings, std::string only_gpu, int32_t lenders_sampler);

  // Call when counters().descriptor() is readable, and at the time that it returns.
  TimePoint step(TimePoint now);

  void reconfigure(const config::Settings& settings);
  counters::CounterService& counters() { return counters_; }
  const std::vector<Device>& devices() const { return devices_; }
  void look_for_devices() { discoverer_.look_now(); }

  bool is_ready() const { return ready_; }
  void end_windows(TimePoint now);
  bool has_settled(TimePoint time) const;
  // Whether a pause or a loan has taken effect.
  bool has_released(std::string_view gpu) const;

  Snapshot snapshot();

 private:
  void take_inventory(TimePoint now);
  void watch_tenants(TimePoint now);
  void follow_counters();
  void mark_edge(bool may_wait);
  void settle(counters::DeviceCounter& counter, TimePoint now);
  void feed_ledgers();
  void keep_house(TimePoint now);

  config::Settings settings_;
  Discoverer discoverer_;
  workloads::WorkloadRegistry registry_;
  activity::ActivityMonitor activity_;
  sensors::SensorMonitor sensors_;
  counters::CounterService counters_;
  ledger::Ledger ledger_;
  energy::EnergyLedger energy_;
  StatusLog status_log_;

  std::vector<Device> devices_;
  std::optional<SourceStatus> discovery_status_;
  std::optional<int32_t> sampler_pid_;
  bool paused_ = false;
  bool ready_ = false;
  bool tenants_visible_ = false;
  TimePoint next_poll_;
  TimePoint next_housekeeping_;
  TimePoint marked_;
  TimePoint wanted_settled_;

  // Kept from window to window, so that a window allocates nothing.
  WindowActivity window_activity_;
  WindowShares shares_;
  std::vector<WorkloadId> workloads_;
  std::vector<WorkloadMerge> merges_;
  std::vector<sensors::PowerReading> readings_;
};

}  // namespace wavemeter::node
