#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "collector/sources/presence/procfs.h"
#include "collector/sources/presence/stay.h"
#include "collector/sources/probes/bpf/records.h"

namespace wavemeter::activity {

// Verifies pids, and asks the resolver once about each process, whichever source sees it. Thread-safe.
class Tenants {
 public:
  struct Counts {
    uint64_t all = 0;
    uint64_t unverified = 0;
  };

  Tenants(const Procfs& procfs, ProcessResolver& resolver) : procfs_(procfs), resolver_(&resolver) {}

  TenantPtr seen_by_probe(const ProcessRecord& process);
  TenantPtr named_by_kernel(int32_t pid, std::optional<dev_t> kfd_device);
  TenantPtr found_in_procfs(int32_t pid);  // null if it has gone
  bool has_gone(const Tenant& tenant) const;

  void set_sampler(int32_t local_pid) { sampler_ = local_pid; }
  void set_other_sampler(int32_t local_pid) { other_sampler_ = local_pid; }
  bool is_sampler(int32_t pid) const { return pid > 0 && (pid == sampler_ || pid == other_sampler_); }
  // Also that of a daemon or a command which has not told us of it. Reads procfs.
  bool is_any_sampler(int32_t pid) const { return is_sampler(pid) || procfs_.runs_sampler(pid); }

  // Tells the resolver of the processes that nothing refers to any more.
  void release_unused();
  Counts counts() const;
  // The resolver is about to go, while a thread that is stuck in the kernel may yet come back.
  void disconnect();

 private:
  TenantPtr identify(const ProcessFacts& facts);

  const Procfs& procfs_;
  std::atomic<int32_t> sampler_ = 0;
  std::atomic<int32_t> other_sampler_ = 0;
  mutable std::mutex mutex_;
  ProcessResolver* resolver_;
  std::map<ProcessKey, TenantPtr> tenants_;
};

// The path in a probe's record. One that was too long lacks its first components.
std::string cgroup_path_of(const ProcessRecord& process);

}  // namespace wavemeter::activity
