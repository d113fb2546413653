#pragma once

#include <memory>
#include <vector>

#include "base/time.h"
#include "collector/model/device.h"
#include "collector/model/workload.h"
#include "collector/workloads/snapshot.h"
#include "config/settings.h"

namespace wavemeter::workloads {

// Who is who: gives each process its workload, each workload its labels, and each device the containers that the
// kubelet reserved it for. Thread-safe. Only identify() reads files on the caller's thread.
class WorkloadRegistry : public ProcessResolver {
 public:
  explicit WorkloadRegistry(const config::Settings& settings);
  ~WorkloadRegistry() override;

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  WorkloadId identify(const ProcessFacts& process) override;
  void release(ProcessKey process) override;

  // These three replace what their vector held.
  void allocations(DeviceId device, std::vector<WorkloadId>& out) const;
  // Call once a second, and hand the results to the ledgers: first the merges, then the expired ids.
  void take_merges(std::vector<WorkloadMerge>& merges);
  void expire(TimePoint now, std::vector<WorkloadId>& expired);

  std::vector<SourceStatus> statuses() const;
  RegistrySnapshot snapshot() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::workloads
