#pragma once

#include "collector/health/examiner.h"
#include "collector/node/bookkeeper.h"
#include "collector/node/discoverer.h"
#include "collector/node/recent_past.h"
#include "collector/node/role.h"
#include "collector/node/snapshot.h"
#include "collector/node/status_log.h"
#include "collector/sources/activity/activity_monitor.h"
#include "collector/sources/counters/counter_service.h"
#include "collector/sources/sensors/sensor_monitor.h"
#include "collector/sources/workloads/workload_source.h"

namespace wavemeter::node {

// Every source on the node, and the flow of their data into accounting. No call waits.
// Not thread-safe, and step() must always run on the same thread.
class Sources {
 public:
  Sources(const config::Settings& settings, Role role);

  // Call when counters().descriptor() is readable, and at the time that it returns.
  TimePoint step(TimePoint now);

  void reconfigure(const config::Settings& settings);
  counters::CounterService& counters() { return counters_; }
  Bookkeeper& books() { return books_; }
  const std::vector<Device>& devices() const { return devices_; }
  void look_for_devices() { discoverer_.look_now(); }

  bool is_ready() const { return ready_; }
  void end_windows(TimePoint now);
  bool has_settled(TimePoint time) const;
  // Whether a pause or a loan has taken effect.
  bool has_released(std::string_view gpu) const;

  // Whether the accounts have been brought up to date since the last snapshot, as they are once a second.
  bool has_news() const { return has_news_; }
  Snapshot snapshot();
  // Hands over the power readings that have come so far.
  void take_readings();

 private:
  void take_inventory(TimePoint now);
  void watch_tenants(TimePoint now);
  void follow_counters();
  void mark_edge(bool may_wait);
  void settle(counters::DeviceCounter& counter, TimePoint now);
  void take_names(TimePoint now);
  void keep_house(TimePoint now);
  void note(const Snapshot& snapshot);

  config::Settings settings_;
  std::vector<std::shared_ptr<WindowObserver>> observers_;
  Bookkeeper books_;
  Discoverer discoverer_;
  workloads::WorkloadSource workloads_;
  activity::ActivityMonitor activity_;
  sensors::SensorMonitor sensors_;
  counters::CounterService counters_;
  StatusLog status_log_;
  health::Examiner examiner_;
  RecentPast recent_;

  std::vector<Device> devices_;
  std::optional<SourceStatus> discovery_status_;
  std::optional<int32_t> sampler_pid_;
  bool paused_ = false;
  bool ready_ = false;
  bool tenants_visible_ = false;
  bool has_news_ = false;
  size_t most_processes_ = 0;  // since the heap was last trimmed
  TimePoint next_poll_;
  TimePoint next_housekeeping_;
  TimePoint marked_;
  TimePoint wanted_settled_;

  // Kept from window to window, so that a window allocates nothing.
  WindowActivity window_activity_;
  std::vector<PowerReading> readings_;
};

}  // namespace wavemeter::node
