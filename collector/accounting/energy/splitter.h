#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collector/accounting/energy/snapshot.h"
#include "collector/model/power_reading.h"
#include "collector/model/shares.h"
#include "config/settings.h"

namespace wavemeter::energy {

// Measures each socket's energy and splits it among accounts, step by step.
// Windows and readings may arrive in either order, up to a few seconds apart.
class Splitter {
 public:
  explicit Splitter(const config::Settings& settings);
  ~Splitter();

  void restore(const std::map<std::string, SocketTotals>& totals, Duration downtime);
  void restore_idle_power(const std::map<std::string, double>& watts);
  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  void add_window(const CounterWindow& window, const WindowShares& shares);
  void add_reading(const PowerReading& reading);
  void end_steps();
  void forget(WorkloadId workload);

  // Of the steps that have ended since the caller last cleared it.
  std::vector<Share>& shares();
  // Where the open step began. Empty where the device's power is not measured.
  std::optional<TimePoint> split_until(DeviceId device) const;

  std::vector<SocketEnergy> report() const;
  // These two also cover sockets that have gone.
  std::map<std::string, SocketTotals> totals() const;
  std::map<std::string, double> idle_power() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::energy
