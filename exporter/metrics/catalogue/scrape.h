#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "collector/model/device.h"
#include "collector/model/workload.h"
#include "exporter/metrics/exposition/labels.h"

namespace wavemeter {
struct Snapshot;
}

namespace wavemeter::catalogue {

// `gpu` and, on a partition, `partition`. No labels at all where `gpu` is empty.
exposition::Labels device_labels(std::string_view gpu, std::optional<uint32_t> partition = std::nullopt);

// `kind`, and the labels that the kind has.
exposition::Labels workload_labels(const WorkloadLabels& workload);

// A snapshot, with the labels that many families share rendered once.
class Scrape {
 public:
  explicit Scrape(const Snapshot& snapshot);

  const Snapshot& snapshot() const { return snapshot_; }

  // Null where its GPU is gone. A partition that is gone keeps its labels, for the workloads that ran on it.
  const exposition::Labels* device(DeviceId id) const;
  // Null for a workload that has no series.
  const exposition::Labels* workload(WorkloadId id) const;

 private:
  const Snapshot& snapshot_;
  std::unordered_map<DeviceId, exposition::Labels> devices_;
  std::unordered_map<WorkloadId, exposition::Labels> workloads_;
};

}  // namespace wavemeter::catalogue
