#pragma once

#include <memory>

#include "collector/sources/queues/queue_tracker.h"

namespace wavemeter::activity {

// ROCm queues: loads their probe, and decides when sysfs is scanned and queues are read.
class QueueSource {
 public:
  explicit QueueSource(Context& context) : context_(context), tracker_(context) {}

  void load(bool ebpf, config::EbpfHook hook);

  // Does what is due, and returns when more will be. `edge`: a window has just ended.
  TimePoint step(TimePoint now, bool edge);
  // Once a second, and when the devices change: notices a driver that has come or gone, and queues that were missed.
  void check(TimePoint now);

  int event_fd() const { return probe_ ? probe_->events().fd() : -1; }
  uint64_t version() const { return tracker_.version(); }
  void describe(ActivitySnapshot& out) const;

 private:
  Result<> load_probes(config::EbpfHook hook);
  Duration usual_period(TimePoint now) const;
  void drain(TimePoint now);
  void scan(TimePoint now);

  Context& context_;
  std::unique_ptr<QueueProbe> probe_;
  QueueTracker tracker_;
  bool enabled_ = false;
  Result<> probes_;
  Result<> listing_;
  uint64_t lost_events_ = 0;
  TimePoint last_drain_;
  TimePoint last_scan_;
  TimePoint last_full_sweep_;
};

}  // namespace wavemeter::activity
