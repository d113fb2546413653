#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/model/observers.h"
#include "exporter/cli/record/namer.h"
#include "exporter/cli/record/window_cutter.h"

namespace wavemeter::recording {

// Turns what a collector sees into entries, and numbers the processes and kernels in them. Thread-safe.
class Recorder : public QueueObserver, public WindowObserver {
 public:
  using IsRecorded = std::function<bool(int32_t pid)>;

  Recorder(std::string procfs, IsRecorded is_recorded)
      : procfs_(std::move(procfs)), is_recorded_(std::move(is_recorded)), namer_(procfs_) {}

  bool on_queue(const QueueSighting& sighting) override;
  void on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                 const WindowShares& shares) override;

  // Nothing is kept until then.
  void start(TimePoint now);
  std::vector<Entry> take_due(TimePoint now);
  // Once nothing more is observed.
  std::vector<Entry> take_all(TimePoint now);

  // Empty for one that no entry has named.
  std::optional<uint64_t> id_of(ProcessKey process) const;
  std::optional<uint64_t> id_of(DeviceId device) const;
  double seconds_at(TimePoint time) const;

 private:
  struct OnGpu {
    uint64_t id;
    WindowCutter cutter{id};
    std::optional<Gpu> description;
    size_t recorded_queues = 0;
    bool was_used = false;
  };
  struct Queue {
    bool recorded = false;
    TimePoint last_work;
  };

  OnGpu& gpu_for(DeviceId device);
  uint64_t number_for(ProcessKey process);
  uint64_t number_for(KernelPlace place);
  void add_read(const QueueSighting& sighting, bool recorded, OnGpu& gpu);
  std::vector<Entry> take(TimePoint now, void (WindowCutter::*cut)(double, std::vector<Entry>&));

  const std::string procfs_;
  const IsRecorded is_recorded_;
  Namer namer_;

  mutable std::mutex mutex_;
  std::optional<TimePoint> start_;
  std::map<DeviceId, OnGpu> gpus_;
  std::map<uint64_t, Queue> queues_;
  std::map<ProcessKey, uint64_t> processes_;
  std::map<KernelPlace, uint64_t> kernels_;
  uint64_t kernel_count_ = 0;
  std::vector<KernelWaves> passed_;
  std::vector<Entry> entries_;
};

}  // namespace wavemeter::recording
