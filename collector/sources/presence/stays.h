#pragma once

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "collector/sources/presence/stay.h"

namespace wavemeter::activity {

// Every stay on every device. The sources write it and windows are cut from it. No I/O; thread-safe.
class Stays {
 public:
  StayPtr arrive(TenantPtr tenant, DeviceId device, Source source, TimePoint since);

  // The source has reported all that happened before `time`.
  void set_observed(Source source, TimePoint time);
  TimePoint observed_until(DeviceId device) const;

  void take(DeviceId device, Interval window, WindowActivity& out);
  // Drops the stays that have been taken, and those that nobody came for.
  void prune(TimePoint now);

  Presence presence(DeviceId device) const;
  // The devices on which it matters who is active: they have several workloads, or several processes that have series.
  // Replaces the content of `out`, in rising order.
  void list_shared(std::vector<DeviceId>& out) const;
  void set_split_by_process(bool split);

  // Replaces the content of `out`.
  void list(Source source, std::vector<StayPtr>& out) const;

 private:
  const std::vector<StayPtr>& stays_on(DeviceId device) const;
  bool is_shared(const std::vector<StayPtr>& stays) const;
  TimePoint observed_by(Source source) const { return observed_[static_cast<size_t>(source)]; }

  mutable std::mutex mutex_;
  std::map<DeviceId, std::vector<StayPtr>> stays_;
  std::array<TimePoint, 4> observed_{};
  bool split_by_process_ = false;
  mutable std::vector<uint64_t> workloads_;  // scratch
};

}  // namespace wavemeter::activity
