#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "collector/sources/presence/snapshot.h"
#include "collector/sources/probes/bpf/records.h"
#include "collector/sources/probes/bpf_support.h"
#include "collector/sources/probes/program_copies.h"
#include "config/settings.h"

struct wm_queues;  // NOLINT(readability-identifier-naming): bpftool generates it

namespace wavemeter::activity {

// The hook on the ioctl system call that reports ROCm queues as they come and go.
class QueueProbe {
 public:
  static Result<std::unique_ptr<QueueProbe>> load(config::EbpfHook hook);

  std::string_view hook() const { return fexit_ ? "fexit" : "tracepoint"; }

  // Watches ioctls on this device. Without one the hook is taken off, so that it costs the node nothing.
  Result<> watch(std::optional<dev_t> kfd_device);

  // Its records are QueueEvents, and QueueCreations where their kind says so.
  EventRing& events() { return events_; }
  uint64_t lost_events() const;

  // Has the queue's last indices reported with its destruction. False if the table is full.
  bool follow(QueueKey key, IndexPair addresses);
  void forget(QueueKey key);
  MapUse map_use() const;

 private:
  static Result<std::unique_ptr<QueueProbe>> load_hook(bool fexit);
  Result<> attach();

  Owned<wm_queues> skeleton_{nullptr, nullptr};
  bool fexit_ = false;
  ProgramCopies programs_;
  std::vector<Link> links_;
  EventRing events_;
  uint64_t insert_failures_ = 0;
};

}  // namespace wavemeter::activity
