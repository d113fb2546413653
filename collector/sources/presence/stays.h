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

  Presence presence(DeviceId device, TimePoint now) const;
  // Someone may have used the device in that time, and be gone without a trace.
  void add_stranger(DeviceId device, Interval when);

  // The devices on which it matters just when each process is active: packets do not tell who did what, and they have
  // several workloads, or several processes that have series. Replaces the content of `out`, in rising order.
  void list_contested(TimePoint now, std::vector<DeviceId>& out) const;
  // Whether every device in use is shared, and divided by packets.
  bool are_all_served(TimePoint now) const;
  void note_packets(DeviceId device, bool serve, TimePoint now);
  void set_split_by_process(bool split);

  // Replaces the content of `out`.
  void list(Source source, std::vector<StayPtr>& out) const;

 private:
  const std::vector<StayPtr>& stays_on(DeviceId device) const;
  bool is_served(DeviceId device, TimePoint now) const;
  bool is_shared(const std::vector<StayPtr>& stays) const;
  TimePoint observed_by(Source source) const { return observed_[static_cast<size_t>(source)]; }

  mutable std::mutex mutex_;
  std::map<DeviceId, std::vector<StayPtr>> stays_;
  std::map<DeviceId, IntervalSet> strangers_;
  struct PacketUse {
    bool serve = false;
    TimePoint failed;
  };
  std::map<DeviceId, PacketUse> packets_;
  std::array<TimePoint, 4> observed_{};
  bool split_by_process_ = false;
  mutable std::vector<uint64_t> workloads_;  // scratch
};

}  // namespace wavemeter::activity
