#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/time.h"

namespace wavemeter {

enum class WorkloadKind { kPod, kContainer, kSlurm, kService, kProcess, kOverflow, kUnattributed };

// Never reused while the daemon runs.
using WorkloadId = uint64_t;
inline constexpr WorkloadId kUnattributed = 0;
inline constexpr WorkloadId kOverflow = 1;

// The labels of a workload's series, as valid UTF-8. Those that its kind lacks are empty.
struct WorkloadLabels {
  WorkloadKind kind = WorkloadKind::kUnattributed;
  std::string pod_namespace;
  std::string pod;
  std::string pod_uid;
  std::string container;
  std::string job_id;
  std::string name;
  auto operator<=>(const WorkloadLabels&) const = default;
};

// Who answers for a Slurm job, as Slurm itself told it.
struct JobOwner {
  std::string user;
  std::string account;
  std::string partition;
  bool operator==(const JobOwner&) const = default;
};

// A workload's names as far as they are known.
struct Identity {
  WorkloadLabels labels;
  std::string container_id;  // of its latest container; empty outside containers
  std::string runtime;       // containerd, crio, docker or podman; empty where the cgroup does not say
  JobOwner owner;
  bool complete = true;  // if not, the container logs may yet give better labels
  Duration patience{};   // how long its series wait for those
};

// A pid alone is reused; with its start time it is not.
struct ProcessKey {
  int32_t pid = 0;           // as KFD names it: in the initial pid namespace
  uint64_t start_ticks = 0;  // field 22 of /proc/PID/stat; 0 where unknown
  auto operator<=>(const ProcessKey&) const = default;
};

// What is known of a process when it first uses a GPU. It may be gone by the time anyone asks.
struct ProcessFacts {
  ProcessKey key;
  bool verified = false;  // the pid names this process in our procfs, or did while it lived
  std::string comm;
  std::string cgroup_path;  // taken in the kernel at that moment, perhaps only its last components; empty without eBPF
};

// Hears of the processes that come and go. Safe to call from any thread.
class ProcessResolver {
 public:
  virtual ~ProcessResolver() = default;

  // Called once, when a process first has a queue or a job on any GPU. May read procfs.
  // Returns a number that the processes of one workload have in common.
  virtual uint64_t identify(const ProcessFacts& process) = 0;
  // Called once, when it has left every GPU.
  virtual void release(ProcessKey process) = 0;
};

}  // namespace wavemeter
