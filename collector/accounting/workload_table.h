#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "collector/accounting/workload.h"

namespace wavemeter::accounting {

// The known workloads, and which of them a name means.
class WorkloadTable {
 public:
  WorkloadTable();

  void set_capacity(size_t capacity) { capacity_ = capacity; }

  // The workload that goes by these names, which is added if need be. kOverflow where the table is full.
  WorkloadId find_or_add(const Identity& identity, TimePoint now);
  // The latest with these pod and container names and a UID.
  const Workload* with_names(const WorkloadLabels& names) const;
  // Gives better labels to one that has not been shown. Returns the workload that has them now: that one, or another.
  WorkloadId relabel(WorkloadId id, const Identity& identity);

  Workload* find(WorkloadId id);
  Workload& at(WorkloadId id) { return workloads_.at(id); }
  void erase(WorkloadId id);

  auto begin() { return workloads_.begin(); }
  auto end() { return workloads_.end(); }
  auto begin() const { return workloads_.begin(); }
  auto end() const { return workloads_.end(); }

 private:
  void learn(WorkloadId id, const Identity& identity);
  void unindex(WorkloadId id);

  size_t capacity_ = 0;
  WorkloadId next_id_ = kOverflow + 1;
  std::map<WorkloadId, Workload> workloads_;
  std::map<WorkloadLabels, WorkloadId> by_labels_;
  std::unordered_map<std::string, WorkloadId> by_container_;
};

Microjoules active_energy_of(const Workload& workload);

}  // namespace wavemeter::accounting
