#pragma once

#include <deque>
#include <map>

#include "collector/node/snapshot.h"

namespace wavemeter::node {

// Turns the totals of successive snapshots into each device's RecentUse.
class RecentPast {
 public:
  std::map<DeviceId, RecentUse> update(const Snapshot& snapshot);

 private:
  struct Total {
    uint64_t count = 0;
    Duration counted{};
  };
  struct Mark {
    TimePoint time;
    counters::BusyTotals busy;
    std::map<std::string, Total> events;
    std::vector<uint64_t> busy_cycles;
  };
  struct Reservation {
    Duration total{};
    std::optional<TimePoint> grew;
  };

  static Mark mark_of(const counters::DeviceCounters& device, TimePoint now);
  static RecentUse between(const Mark& first, const Mark& last);
  void find_owners(const Snapshot& snapshot, std::map<DeviceId, RecentUse>& uses);

  std::map<DeviceId, std::deque<Mark>> marks_;
  std::map<energy::AccountKey, Reservation> reservations_;
};

}  // namespace wavemeter::node
