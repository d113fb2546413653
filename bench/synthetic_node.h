#pragma once

#include <random>
#include <vector>

#include "collector/energy/energy_ledger.h"
#include "collector/ledger/ledger.h"
#include "collector/node/snapshot.h"

namespace wavemeter::bench {

// MI300X boards that count the default events, with pods dealt out among them, feeding the product's own ledgers.
class SyntheticNode {
 public:
  SyntheticNode(size_t gpus, size_t pods, size_t spans_per_pod = 1);

  // Accounts for the next 100 ms on every GPU. Pods overlap, so shared GPUs take the costliest method.
  void run_window();
  Snapshot snapshot() const;

 private:
  struct Gpu {
    std::vector<EventCounts> differences;
    std::vector<const EventCounts*> window_events;
    WindowActivity activity;
    sensors::PowerReading reading;
  };

  void add_gpu();
  void add_pod(size_t spans);
  void run_window_on(DeviceId id);

  std::mt19937_64 random_{1};
  config::Settings settings_;
  ledger::Ledger ledger_;
  energy::EnergyLedger energy_;
  Snapshot base_;
  std::vector<Gpu> gpus_;
  WindowShares shares_;
  TimePoint now_ = Clock::now();
};

}  // namespace wavemeter::bench
