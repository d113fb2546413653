#pragma once

#include <map>
#include <vector>

#include "collector/accounting/estimators/columns.h"
#include "collector/accounting/estimators/packet_estimator.h"
#include "collector/accounting/snapshot.h"
#include "collector/model/names.h"

namespace wavemeter::accounting {

// Who a device is reserved for. Each of its seconds is billed once: to Slurm's jobs if it has any, since those run
// inside the pod that holds it, else to the kubelet's containers, in equal parts.
class Holders {
 public:
  struct Holder {
    WorkloadId workload = kUnattributed;
    Scheduler scheduler = Scheduler::kKubelet;
    bool current = true;
    Duration due{};  // not yet booked
  };

  // Divides the time since the last call.
  void accrue(TimePoint until);
  void skip_to(TimePoint time) { accrued_until_ = std::max(accrued_until_, time); }

  std::vector<Holder> list;

 private:
  TimePoint accrued_until_;
};

// A device's own totals, in hardware cells, so that they can be shown in any dimensions.
class EventTotals {
 public:
  void add(const CounterWindow& window);
  void restore(const std::vector<EventTotal>& events);
  void keep(pm4::DimensionSet kept);

  std::vector<EventTotal> in_full() const;
  std::vector<EventTotal> as_kept() const;

 private:
  struct Entry {
    EventTotal total;
    Projection shown;
  };

  Entry& entry_for(const EventLayoutPtr& layout);

  pm4::DimensionSet kept_;
  std::vector<Entry> entries_;
};

// All that accounting knows of one device. It stays when the device goes, since that may return.
struct DeviceBook {
  std::string gpu;
  std::optional<uint32_t> partition;
  Board board;
  bool present = false;

  uint64_t window = 0;  // counts up, also when the device goes
  TimePoint last_idle = TimePoint::min();
  std::optional<TimePoint> energy_split_until;  // empty where its power is not measured
  size_t untracked_processes = 0;
  EventColumns columns;
  PacketEstimator packets;
  EventTotals totals;
  Holders holders;

  size_t series_per_account() const;
};

using DeviceBooks = std::map<DeviceId, DeviceBook>;

// Active time by four methods, waiting, packets, jobs, VRAM, GTT, allocated time and two shares of energy.
inline constexpr size_t kSeriesBesidesEvents = 12;

}  // namespace wavemeter::accounting
