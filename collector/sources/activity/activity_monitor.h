#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/time.h"
#include "collector/model/activity.h"
#include "collector/model/device.h"
#include "collector/model/observers.h"
#include "collector/model/workload.h"
#include "collector/sources/presence/snapshot.h"
#include "config/settings.h"

namespace wavemeter::activity {

// Who has work outstanding on which GPU: ROCm queues and DRM jobs, through eBPF where it loads and through sysfs and
// fdinfo where it does not. Thread-safe. Only the constructor waits for the kernel; `resolver` must outlive it.
class ActivityMonitor {
 public:
  // `other_sampler` is the pid of another collector's sampler, which is no tenant either.
  ActivityMonitor(const config::Settings& settings, ProcessResolver& resolver, int32_t other_sampler = 0,
                  std::shared_ptr<QueueObserver> observer = nullptr);
  ActivityMonitor(const ActivityMonitor&) = delete;
  ActivityMonitor& operator=(const ActivityMonitor&) = delete;
  ~ActivityMonitor();

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  // The sampler, as fork() returned it. Replaces the last one.
  void ignore_process(int32_t pid);
  // Lets go of all that pins the amdgpu or the scheduler's module.
  void set_paused(bool paused);

  // A window just ended: reads the queues now, on the monitor's own thread.
  void mark_edge();
  // A window can be settled once this passes its end. If it is taken sooner, its processes are doubtful.
  TimePoint observed_until(DeviceId device) const;
  // Replaces the content of `out`. A device's windows come in order, with no gap.
  void take(DeviceId device, TimePoint begin, TimePoint end, WindowActivity& out);
  // Whether the packets of that window told who launched what. While they do, queues are read less often.
  void note_packets(DeviceId device, bool serve);

  Presence presence(DeviceId device) const;
  ActivitySnapshot snapshot() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// CAP_* numbers that the monitor uses after it has started.
std::vector<int> capabilities_needed(const config::Settings& settings);

}  // namespace wavemeter::activity
