#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>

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

// A name came late and turned out to be that of a known workload, as when a container restarts. From then on the
// totals of `from`, and whatever else arrives under that id, belong to `into`.
struct WorkloadMerge {
  WorkloadId from = kUnattributed;
  WorkloadId into = kUnattributed;
  bool operator==(const WorkloadMerge&) const = default;
};

// A pid alone is reused; with its start time it is not.
struct ProcessKey {
  int32_t pid = 0;           // as KFD names it: in the initial pid namespace
  uint64_t start_ticks = 0;  // field 22 of /proc/PID/stat; 0 where unknown
  auto operator<=>(const ProcessKey&) const = default;
};

// Finished processes are remembered for workloads.retain, but at least this long: `stat` reads a command's account
// after the command has ended. They leave early to keep their number within the limit.
inline constexpr std::chrono::nanoseconds kLeastProcessRetention = std::chrono::minutes(1);
inline constexpr size_t kMaxProcessAccounts = 2048;

// What is known of a process when it first uses a GPU. It may be gone by the time anyone asks.
struct ProcessFacts {
  ProcessKey key;
  bool verified = false;  // the pid names this process in our procfs, or did while it lived
  std::string comm;
  std::string cgroup_path;  // taken in the kernel at that moment, perhaps only its last components; empty without eBPF
};

// Says which workload a process belongs to. Safe to call from any thread.
class ProcessResolver {
 public:
  virtual ~ProcessResolver() = default;

  // Called once, when a process first has a queue or a job on any GPU. May read procfs.
  virtual WorkloadId identify(const ProcessFacts& process) = 0;
  // Called once, when it has left every GPU.
  virtual void release(ProcessKey process) = 0;
};

}  // namespace wavemeter
