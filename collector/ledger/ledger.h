#pragma once

#include <memory>
#include <span>
#include <vector>

#include "collector/ledger/snapshot.h"
#include "collector/model/activity.h"
#include "collector/model/counts.h"
#include "collector/model/device.h"
#include "collector/model/shares.h"
#include "config/settings.h"

namespace wavemeter::ledger {

// Divides each window's counts among workloads and their processes, and keeps the totals. In every cell the
// workloads' shares add up to the device's difference. No I/O and no lock; it allocates only when someone new arrives.
class Ledger {
 public:
  explicit Ledger(const config::Settings& settings);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  void account(const CounterWindow& window, const WindowActivity& activity, std::span<const WorkloadId> allocated,
               WindowShares& out);
  void merge(WorkloadMerge merge);
  void forget(WorkloadId workload);

  LedgerSnapshot snapshot() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::ledger
