#pragma once

#include <span>

#include "collector/model/activity.h"
#include "collector/model/counts.h"
#include "collector/model/shares.h"

// For commands that need more than snapshots. Both are called on the collector's threads, and must not wait.
namespace wavemeter {

class WindowObserver {
 public:
  virtual ~WindowObserver() = default;

  virtual void on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                         const WindowShares& shares) = 0;
};

// One read of a ROCm queue.
struct QueueSighting {
  ProcessKey process;
  DeviceId device = 0;
  uint64_t queue = 0;  // never reused
  TimePoint time;
  Duration since_last{};
  std::span<const KernelWaves> passed;  // by the read index, in that time
  std::span<const uint32_t> launches;   // one for each of `passed`
  uint64_t unread = 0;                  // packets that it passed too, or may have
  Frontier frontier;
  bool working = false;
  bool closed = false;
};

class QueueObserver {
 public:
  virtual ~QueueObserver() = default;

  // True has the process's queues read every few milliseconds.
  virtual bool on_queue(const QueueSighting& sighting) = 0;
};

}  // namespace wavemeter
