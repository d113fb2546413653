#pragma once

#include <random>
#include <vector>

#include "collector/accounting/accounting.h"
#include "collector/node/snapshot.h"

namespace wavemeter::bench {

// MI300X boards that count the default events, with pods dealt out among them, feeding the product's own accounting.
class SyntheticNode {
 public:
  SyntheticNode(size_t gpus, size_t pods, size_t spans_per_pod = 1);

  // Accounts for the next 100 ms on every GPU. Pods overlap, so shared GPUs take the costliest method.
  void run_window();
  accounting::Accounting& accounting() { return accounting_; }
  Snapshot snapshot();

 private:
  struct Gpu {
    std::vector<EventCounts> differences;
    std::vector<const EventCounts*> window_events;
    WindowActivity activity;
    PowerReading reading;
  };

  void add_gpu();
  void add_pod(size_t index, size_t spans);
  void run_window_on(DeviceId id);

  std::mt19937_64 random_{1};
  config::Settings settings_;
  TimePoint now_ = Clock::now();
  accounting::Accounting accounting_;
  Snapshot base_;
  std::vector<Gpu> gpus_;
};

}  // namespace wavemeter::bench
