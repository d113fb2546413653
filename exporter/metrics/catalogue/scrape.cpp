#include "exporter/metrics/catalogue/scrape.h"

#include "collector/model/labels.h"
#include "collector/node/snapshot.h"

namespace wavemeter::catalogue {

using exposition::Labels;

Labels device_labels(std::string_view gpu, std::optional<uint32_t> partition) {
  if (gpu.empty()) return {};
  Labels labels("gpu", gpu);
  if (partition) labels.add("partition", *partition);
  return labels;
}

Labels workload_labels(const WorkloadLabels& workload) {
  Labels labels;
  for_each_label(workload, [&](std::string_view name, std::string_view value) { labels.add(name, value); });
  return labels;
}

Scrape::Scrape(const Snapshot& snapshot) : snapshot_(snapshot) {
  for (const Device& device : snapshot.devices) {
    devices_.emplace(device.id, device_labels(device.gpu, device.partition));
  }
  for (const accounting::DeviceTotals& device : snapshot.accounting.devices) {
    if (std::ranges::count(snapshot.devices, device.gpu, &Device::gpu) == 0) continue;
    devices_.try_emplace(device.id, device_labels(device.gpu, device.partition));
  }
  for (const auto& workload : snapshot.accounting.workloads) {
    workloads_.emplace(workload->id, workload_labels(workload->identity.labels));
  }
}

const Labels* Scrape::device(DeviceId id) const {
  const auto found = devices_.find(id);
  return found == devices_.end() ? nullptr : &found->second;
}

const Labels* Scrape::workload(WorkloadId id) const {
  const auto found = workloads_.find(id);
  return found == workloads_.end() ? nullptr : &found->second;
}

}  // namespace wavemeter::catalogue
