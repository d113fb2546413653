#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/model/observers.h"
#include "config/settings.h"
#include "exporter/cli/record/namer.h"
#include "exporter/cli/record/window_cutter.h"

namespace wavemeter::recording {

// Turns what a collector sees into entries, and numbers the processes and kernels in them. Thread-safe.
class Recorder : public QueueObserver, public WindowObserver {
 public:
  using IsRecorded = std::function<bool(int32_t pid)>;

  // `only_gpu` is a PCI address, or empty.
  Recorder(config::Settings settings, std::string only_gpu, IsRecorded is_recorded)
      : settings_(std::move(settings)),
        only_gpu_(std::move(only_gpu)),
        is_recorded_(std::move(is_recorded)),
        namer_(settings_.path.procfs) {}

  bool on_queue(const QueueSighting& sighting) override;
  void on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                 const WindowShares& shares) override;

  // What is observed between these two is kept.
  void start(TimePoint now);
  void stop();

  std::vector<Entry> take_due(TimePoint now);
  std::vector<Entry> take_all(TimePoint now);

  // Empty for one that no entry has named.
  std::optional<uint64_t> id_of(ProcessKey process) const;
  std::optional<uint64_t> id_of(DeviceId device) const;
  double seconds_at(TimePoint time) const;

 private:
  struct OnGpu {
    uint64_t id;
    WindowCutter cutter{id};
    bool is_described = false;
    size_t recorded_queues = 0;
    bool is_left_out = false;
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

  const config::Settings settings_;
  const std::string only_gpu_;
  const IsRecorded is_recorded_;
  Namer namer_;

  mutable std::mutex mutex_;
  TimePoint start_;
  bool keeps_ = false;
  std::map<DeviceId, OnGpu> gpus_;
  std::map<uint64_t, Queue> queues_;
  std::map<ProcessKey, uint64_t> processes_;
  std::map<KernelPlace, uint64_t> kernels_;
  uint64_t kernel_count_ = 0;
  std::vector<KernelWaves> passed_;
  std::vector<Entry> entries_;
};

}  // namespace wavemeter::recording
