#pragma once

#include <optional>

#include "collector/node/snapshot.h"
#include "exporter/figures/work.h"

namespace wavemeter::status {

// What each workload has done on one device in the last seconds.
class RecentWork {
 public:
  RecentWork(const Snapshot& snapshot, const Device& device);

  // Empty until the device has been watched for a while.
  std::optional<figures::Work> of(WorkloadId workload, const Usage& usage) const;

 private:
  Usage earlier(WorkloadId workload) const;

  DeviceId device_;
  const Mark* mark_ = nullptr;
  figures::Work common_;
  std::map<std::string, double, std::less<>> counted_seconds_;
};

}  // namespace wavemeter::status
