#include "collector/energy/pod_totals.h"

namespace wavemeter::energy {

void PodTotals::learn(const workloads::RegistrySnapshot& registry) {
  for (const workloads::WorkloadInfo& workload : registry.workloads) {
    const WorkloadLabels& labels = workload.labels;
    if (labels.kind != WorkloadKind::kPod || labels.pod_uid.empty()) continue;
    const auto [member, is_new] = pod_of_.try_emplace(workload.id);
    if (is_new) {
      member->second = pods_.try_emplace(labels.pod_uid, Pod{{.uid = labels.pod_uid}}).first;
      ++member->second->second.workloads;
    }
    if (PodEnergy& pod = member->second->second.expired; pod.name.empty()) {
      pod.name = labels.pod;
      pod.pod_namespace = labels.pod_namespace;
    }
  }
}

void PodTotals::remove(WorkloadId workload, Microjoules left_behind) {
  const auto member = pod_of_.find(workload);
  if (member == pod_of_.end()) return;
  Pod& pod = member->second->second;
  pod.expired.active += left_behind;
  if (--pod.workloads == 0) pods_.erase(member->second);
  pod_of_.erase(member);
}

std::vector<PodEnergy> PodTotals::sum(const std::vector<WorkloadEnergy>& workloads) const {
  std::map<std::string_view, PodEnergy> sums;
  for (const auto& [uid, pod] : pods_) {
    if (pod.expired.active > 0) sums.emplace(uid, pod.expired);
  }
  for (const WorkloadEnergy& workload : workloads) {
    const auto member = pod_of_.find(workload.workload);
    if (member == pod_of_.end()) continue;
    PodEnergy& pod = sums.try_emplace(member->second->first, member->second->second.expired).first->second;
    pod.active += workload.energy.active;
    pod.active_watts += workload.active_watts;
  }
  std::vector<PodEnergy> pods;
  pods.reserve(sums.size());
  for (auto& [uid, pod] : sums) pods.push_back(std::move(pod));
  return pods;
}

}  // namespace wavemeter::energy
