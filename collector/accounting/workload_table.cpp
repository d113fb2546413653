#include "collector/accounting/workload_table.h"

#include <algorithm>

#include "collector/model/labels.h"

namespace wavemeter::accounting {

Microjoules active_energy_of(const Workload& workload) {
  Microjoules sum = 0;
  for (const auto& [device, account] : workload.accounts) {
    const std::optional<Energy>& energy = account.totals.usage.energy;
    if (energy && !energy->includes_cpu) sum += energy->active;
  }
  return sum;
}

WorkloadTable::WorkloadTable() {
  for (const auto& [id, kind] :
       {std::pair{kUnattributed, WorkloadKind::kUnattributed}, {kOverflow, WorkloadKind::kOverflow}}) {
    workloads_[id].identity.labels.kind = kind;
    by_labels_[{kind}] = id;
  }
}

WorkloadId WorkloadTable::find_or_add(const Identity& identity, TimePoint now) {
  // The link that named a container can go before its last process comes.
  if (!identity.complete || identity.labels.kind == WorkloadKind::kContainer) {
    if (const auto known = by_container_.find(identity.container_id); known != by_container_.end())
      return known->second;
  }
  auto known = by_labels_.find(identity.labels);
  if (known == by_labels_.end()) {
    if (workloads_.size() >= capacity_) return kOverflow;
    known = by_labels_.emplace(identity.labels, next_id_++).first;
    Workload& workload = workloads_[known->second];
    workload.identity = identity;
    if (!identity.complete && identity.patience > Duration::zero()) workload.waits_until = now + identity.patience;
  }
  learn(known->second, identity);
  return known->second;
}

void WorkloadTable::learn(WorkloadId id, const Identity& identity) {
  Workload& workload = at(id);
  Identity& known = workload.identity;
  workload.stale = true;
  if (identity.owner != JobOwner{}) known.owner = identity.owner;
  if (!identity.runtime.empty()) known.runtime = identity.runtime;
  if (identity.container_id.empty()) return;
  if (!known.container_id.empty() && known.container_id != identity.container_id) {
    by_container_.erase(known.container_id);
    workload.of_earlier_containers = active_energy_of(workload);
  }
  known.container_id = identity.container_id;
  by_container_[known.container_id] = id;
}

const Workload* WorkloadTable::with_names(const WorkloadLabels& names) const {
  WorkloadId latest = kUnattributed;
  for (auto known = by_labels_.lower_bound({names.kind, names.pod_namespace, names.pod});
       known != by_labels_.end() && known->first.pod == names.pod; ++known) {
    if (same_names(known->first, names) && !known->first.pod_uid.empty()) latest = std::max(latest, known->second);
  }
  return latest == kUnattributed ? nullptr : &workloads_.at(latest);
}

WorkloadId WorkloadTable::relabel(WorkloadId id, const Identity& identity) {
  unindex(id);
  at(id).identity = identity;
  const WorkloadId bearer = by_labels_.try_emplace(identity.labels, id).first->second;
  learn(bearer, identity);
  return bearer;
}

Workload* WorkloadTable::find(WorkloadId id) {
  const auto found = workloads_.find(id);
  return found == workloads_.end() ? nullptr : &found->second;
}

void WorkloadTable::unindex(WorkloadId id) {
  const auto forget = [id](auto& index, const auto& key) {
    if (const auto found = index.find(key); found != index.end() && found->second == id) index.erase(found);
  };
  forget(by_labels_, at(id).identity.labels);
  forget(by_container_, at(id).identity.container_id);
}

void WorkloadTable::erase(WorkloadId id) {
  unindex(id);
  workloads_.erase(id);
}

}  // namespace wavemeter::accounting
