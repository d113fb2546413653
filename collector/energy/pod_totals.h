#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/energy/snapshot.h"
#include "collector/workloads/snapshot.h"

namespace wavemeter::energy {

// A workload is a container. A pod's total keeps the energy of those that expire before it does, since Prometheus
// would read a fall as a restart and count the rest again.
class PodTotals {
 public:
  void learn(const workloads::RegistrySnapshot& registry);
  // `left_behind` stays with the pod for as long as it has another workload.
  void remove(WorkloadId workload, Microjoules left_behind);
  std::vector<PodEnergy> sum(const std::vector<WorkloadEnergy>& workloads) const;

 private:
  struct Pod {
    PodEnergy expired;
    size_t workloads = 0;
  };
  using Pods = std::map<std::string, Pod>;

  Pods pods_;
  std::map<WorkloadId, Pods::iterator> pod_of_;
};

}  // namespace wavemeter::energy
