#pragma once

#include <memory>

#include "collector/sources/queues/queue_tracker.h"

namespace wavemeter::activity {

// ROCm queues: loads their probes, and decides when sysfs is scanned, indices are read and the cache is written.
class QueueSource {
 public:
  QueueSource(Context& context, const config::Paths& paths)
      : context_(context), cache_(paths.state, paths.procfs), tracker_(context) {}

  void load(bool ebpf, config::EbpfHook hook);

  // Does what is due, and returns when more will be. `edge`: a window has just ended.
  TimePoint step(TimePoint now, bool edge);
  // Once a second, and when the devices change: notices a driver that has come or gone, and queues that were missed.
  void check(TimePoint now);
  void save();

  int event_fd() const { return probe_ ? probe_->events().fd() : -1; }
  uint64_t version() const { return tracker_.version(); }
  void describe(ActivitySnapshot& out) const;

 private:
  Result<> load_probes(config::EbpfHook hook);
  void unload();
  Duration lone_period(TimePoint now) const;
  void drain();
  void scan(TimePoint now);

  Context& context_;
  QueueCache cache_;
  std::unique_ptr<QueueProbe> probe_;
  std::unique_ptr<IndexReader> reader_;
  QueueTracker tracker_;
  bool enabled_ = false;
  Result<> probes_;
  Result<> listing_;
  bool restore_due_ = false;
  bool save_failed_ = false;
  uint64_t saved_version_ = 0;
  uint64_t swept_version_ = 0;
  TimePoint last_save_;
  TimePoint last_scan_;
  TimePoint last_sweep_;
  TimePoint last_full_sweep_;
};

}  // namespace wavemeter::activity
