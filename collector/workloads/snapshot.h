#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "collector/model/status.h"
#include "collector/model/workload.h"

namespace wavemeter::workloads {

struct WorkloadInfo {
  WorkloadId id = kUnattributed;
  WorkloadLabels labels;     // no two workloads have the same
  std::string container_id;  // of its latest container; empty outside containers
  std::string runtime;       // containerd, crio, docker or podman; empty where the cgroup does not say
  bool finished = false;     // it has no process on a GPU and no allocation, and is only being retained
};

// A process that is on a GPU, or lately was.
struct ProcessInfo {
  ProcessKey key;
  std::string comm;  // valid UTF-8
  WorkloadId workload = kUnattributed;
  std::vector<int32_t> ancestors;  // its parent first, as they were when it first used a GPU
  bool finished = false;
};

struct RegistrySnapshot {
  std::vector<WorkloadInfo> workloads;  // the named ones, sorted by id, with kUnattributed and kOverflow
  std::vector<ProcessInfo> processes;   // sorted by key
  size_t waiting_for_name = 0;
  std::vector<SourceStatus> statuses;

  // Null while it waits for its name, and once it has expired.
  const WorkloadInfo* find(WorkloadId id) const {
    const auto found = std::ranges::lower_bound(workloads, id, {}, &WorkloadInfo::id);
    return found != workloads.end() && found->id == id ? &*found : nullptr;
  }

  const ProcessInfo* find_process(ProcessKey key) const {
    const auto found = std::ranges::lower_bound(processes, key, {}, &ProcessInfo::key);
    return found != processes.end() && found->key == key ? &*found : nullptr;
  }
};

}  // namespace wavemeter::workloads
