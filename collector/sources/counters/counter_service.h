#pragma once

#include <map>

#include "collector/sources/counters/device_counter.h"
#include "collector/sources/counters/holds.h"
#include "collector/sources/counters/supervisor.h"

namespace wavemeter::counters {

// Counts on every device of the node, through one sampler that runs only while it is needed. No call waits.
// Not thread-safe, and step() must always run on the same thread.
class CounterService {
 public:
  // With `only_gpu`, a PCI address, the other GPUs are left alone.
  CounterService(config::Settings settings, std::string only_gpu, TimePoint now)
      : settings_(std::move(settings)), only_gpu_(std::move(only_gpu)), began_(now), last_tenant_(now) {}

  void set_devices(const std::vector<Candidate>& candidates, TimePoint now);
  void reconfigure(const config::Settings& settings);
  // Where tenants cannot be seen, the node is never taken to be idle.
  void note_tenant(TimePoint now) { last_tenant_ = now; }
  Holds& holds() { return holds_; }
  // From now on, the other GPUs stand by.
  void count_on(std::set<std::string> gpus) { claimed_ = std::move(gpus); }
  void accept(const LentWindow& window, TimePoint now);
  void forgive(std::string_view gpu);
  void shut_down() { shutting_down_ = true; }
  bool is_shutting_down() const { return shutting_down_; }

  // Call when descriptor() is readable, at the time that it returns, and at least every 100 ms.
  TimePoint step(TimePoint now);
  int descriptor() const { return supervisor_.descriptor(); }

  const std::vector<DeviceCounter*>& devices() const { return present_; }
  std::optional<int32_t> sampler_pid() const { return supervisor_.pid(); }
  // Whether nothing is held on that GPU; for an empty `gpu`, whether the sampler is gone.
  bool has_released(std::string_view gpu) const;
  bool has_tried_all() const;

  std::vector<SourceStatus> statuses() const;
  CounterSnapshot snapshot() const;

 private:
  protocol::Reason node_hold(TimePoint now) const;
  protocol::Reason hold_on(const std::string& gpu) const;
  void receive_replies(TimePoint now);
  void steer_sampler(TimePoint now);
  DeviceCounter* find_present(DeviceId device) const;
  uint32_t partition_to_lock(const DeviceCounter& opener) const;

  config::Settings settings_;
  std::string only_gpu_;
  std::optional<std::set<std::string>> claimed_;
  TimePoint began_;
  TimePoint last_tenant_;
  Holds holds_;
  protocol::Reason node_hold_ = protocol::Reason::kOk;
  Supervisor supervisor_;
  std::map<DeviceId, DeviceCounter> counters_;  // also those that have vanished: they may return
  std::vector<DeviceCounter*> present_;
  bool draining_ = false;
  bool shutting_down_ = false;
};

}  // namespace wavemeter::counters
