#pragma once

#include <deque>
#include <map>

#include "collector/node/snapshot.h"

namespace wavemeter::node {

// Turns the totals of successive snapshots into each device's RecentUse.
class RecentPast {
 public:
  std::map<DeviceId, RecentUse> update(const Snapshot& snapshot);
  void find_owners(const Snapshot& snapshot, std::map<DeviceId, RecentUse>& uses);

 private:
  struct Reservation {
    Duration total{};
    std::optional<TimePoint> grew;
  };

  std::map<DeviceId, std::deque<std::shared_ptr<const Mark>>> marks_;
  std::map<energy::AccountKey, Reservation> reservations_;
};

}  // namespace wavemeter::node
