#pragma once

#include <memory>
#include <vector>

#include "collector/energy/snapshot.h"
#include "collector/model/counts.h"
#include "collector/model/device.h"
#include "collector/model/shares.h"
#include "collector/sensors/power_reading.h"
#include "collector/workloads/snapshot.h"
#include "config/settings.h"

namespace wavemeter::energy {

// Measures each socket's energy and splits it among workloads, in steps of five seconds or more.
// No I/O and no lock. Windows and readings may arrive in either order, up to a few seconds apart.
class EnergyLedger {
 public:
  explicit EnergyLedger(const config::Settings& settings);
  ~EnergyLedger();

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  void add_window(const CounterWindow& window, const WindowShares& shares);
  void add_reading(const sensors::PowerReading& reading);

  void merge(WorkloadMerge merge);
  void forget(WorkloadId workload);

  // Call before snapshot(), which has totals only for the pods learned here.
  void learn_pods(const workloads::RegistrySnapshot& registry);
  EnergySnapshot snapshot() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::energy
