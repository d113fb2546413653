#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "base/alarm.h"
#include "collector/sources/drm/job_source.h"
#include "collector/sources/queues/queue_source.h"

namespace wavemeter::activity {

// The loop that owns the probes. run() has a thread to itself; the other methods are for other threads.
class Watcher {
 public:
  struct Orders {
    bool ebpf = false;
    config::EbpfHook hook = config::EbpfHook::kAuto;
    bool paused = false;
  };
  // Called when a process has come or gone, or when fdinfo is to stand in for the job probes or to stop doing so.
  using OnChange = std::function<void(bool needs_fdinfo)>;

  // Loads the probes.
  Watcher(std::shared_ptr<Context> context, const config::Settings& settings);

  void run(const OnChange& on_change);
  void stop();

  // Changes the orders, and has the devices and the processes looked at again.
  void order(const std::function<void(Orders&)>& change);
  void mark_edge();
  ActivitySnapshot snapshot() const;

 private:
  void load(const Orders& orders);
  void check(TimePoint now);
  void publish(TimePoint now);

  std::shared_ptr<Context> context_;
  QueueSource queues_;
  JobSource jobs_;
  Orders loaded_;
  Alarm alarm_;

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> edge_ = false;
  std::atomic<bool> check_due_ = false;
  mutable std::mutex mutex_;
  Orders orders_;
  ActivitySnapshot snapshot_;
  TimePoint published_;
};

}  // namespace wavemeter::activity
