#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/model/activity.h"
#include "collector/model/device.h"
#include "collector/sources/presence/intervals.h"
#include "collector/sources/presence/launch_log.h"
#include "collector/sources/presence/memory.h"

namespace wavemeter::activity {

// A process that uses a GPU.
struct Tenant {
  ProcessKey key;
  uint64_t group = 0;  // the same for the processes of one workload
  bool verified = false;
};
using TenantPtr = std::shared_ptr<const Tenant>;

enum class Source { kQueues, kJobs, kFdinfo, kMemory };

// What a process holds on a device through KFD.
struct Holdings {
  int32_t kfd_pid = 0;
  uint32_t gpu_id = 0;
  uint32_t compute_queues = 0;
  uint32_t readable_queues = 0;  // the other compute queues are opaque
};

// What one source has seen of one process on one device, from its arrival until its last window is taken. Thread-safe.
class Stay {
 public:
  Stay(TenantPtr tenant, DeviceId device, Source source, TimePoint since);

  const Tenant& tenant() const { return *tenant_; }
  DeviceId device() const { return device_; }
  Source source() const { return source_; }

  void add_work(Interval interval);
  void add_side_work(Interval interval);  // on a video or copy engine, which runs no shader
  void add_wait(Interval interval, bool polls);
  void add_doubt(Interval interval);
  void add_unread(Interval interval, PacketVerdict why);  // its packets of that time are unknown
  void add_launches(Interval when, TimePoint seen, std::span<const KernelWaves> passed);
  void add_frontier(TimePoint time, const Frontier& frontier);
  void add_fringe(Interval interval);                    // work began or ended somewhere in it
  void add_submissions(TimePoint time, uint64_t count);  // packets or jobs, as the source counts
  void set_holdings(const Holdings& holdings);
  void set_memory(const Memory& memory);
  void set_occupancy(uint32_t compute_units, TimePoint valid_until);
  void leave(TimePoint time);

  std::optional<Holdings> holdings() const;  // empty once it has left
  bool worked_since(TimePoint time) const;
  bool left_before(TimePoint time) const;
  bool is_spent() const;

  // Adds its part of the window to `out` and forgets that part. Nothing is known of the time past `observed`.
  void take(Interval window, TimePoint observed, WindowActivity& out);

 private:
  struct Submissions {
    TimePoint time;
    uint64_t count = 0;
  };

  uint64_t take_submissions(TimePoint end);
  void describe(Interval window, bool is_observed, ProcessUse& use);

  const TenantPtr tenant_;
  const DeviceId device_;
  const Source source_;

  mutable std::mutex mutex_;
  Interval present_;
  TimePoint taken_until_;
  TimePoint last_work_;
  IntervalSet work_;
  IntervalSet side_work_;
  IntervalSet waits_;
  IntervalSet polls_;
  IntervalSet unread_;
  PacketVerdict why_unread_ = PacketVerdict::kUnreadable;
  LaunchLog launches_;
  IntervalSet doubt_;
  IntervalSet fringe_;
  std::vector<Submissions> submissions_;
  std::optional<TimePoint> last_submit_;
  Holdings holdings_;
  Memory memory_;
  uint32_t occupancy_ = 0;
  TimePoint occupancy_until_;
};
using StayPtr = std::shared_ptr<Stay>;

}  // namespace wavemeter::activity
