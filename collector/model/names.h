#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/workload.h"

// What the source of workloads tells accounting.
namespace wavemeter {

// A process has come to a GPU, or has left every GPU.
struct ProcessChange {
  ProcessKey key;
  bool left = false;
  std::string comm;                  // valid UTF-8
  std::vector<int32_t> ancestors;    // its parent first
  std::optional<Identity> identity;  // empty where its pid cannot be verified
};

struct Naming {
  WorkloadId workload = kUnattributed;
  Identity identity;
};

// The devices that a scheduler has set aside for one workload.
struct Allocation {
  Identity holder;
  std::vector<DeviceId> devices;
};

enum class Scheduler : uint8_t { kKubelet, kSlurm };

// All of one scheduler's, in place of those that it had before.
struct Allocations {
  Scheduler scheduler = Scheduler::kKubelet;
  std::vector<Allocation> list;
  std::set<std::string> running_pods;  // the UIDs that have a cgroup; empty where the kubelet's cannot be seen
};

struct WorkloadNews {
  std::vector<ProcessChange> processes;  // in order
  std::vector<Naming> late_names;
  std::vector<Allocations> allocations;  // in order
};

}  // namespace wavemeter
