#pragma once

#include <vector>

#include "collector/model/device.h"
#include "collector/sources/presence/snapshot.h"
#include "collector/sources/probes/bpf_support.h"
#include "collector/sources/probes/program_copies.h"

struct wm_jobs;  // NOLINT(readability-identifier-naming): bpftool generates it

namespace wavemeter::activity {

// The hooks on the DRM scheduler's tracepoints.
class JobProbe {
 public:
  static Result<std::unique_ptr<JobProbe>> load();

  // Fails with ENOENT while the scheduler's module is not loaded. Until detach(), that module cannot be removed.
  Result<> attach();
  void detach() { links_.clear(); }
  bool attached() const { return !links_.empty(); }
  std::string_view hook() const { return hook_; }  // the tracepoint at which jobs are queued

  void watch(const std::vector<Device>& devices);

  // Its records are JobEvents, and JobSubmitters where their kind says so.
  EventRing& events() { return events_; }
  // Those that found the ring full, and those for which the kernel ran no program.
  uint64_t lost_events();
  // False if jobs have been submitted and their fences could not be found.
  bool understands_jobs() const;

  // The process's next job introduces it again.
  void forget(int32_t pid);
  MapUse map_use() const;

 private:
  Owned<wm_jobs> skeleton_{nullptr, nullptr};
  ProgramCopies queued_, run_, done_;
  uint64_t skipped_events_ = 0;
  std::vector<Link> links_;
  std::string_view hook_;
  EventRing events_;
};

}  // namespace wavemeter::activity
