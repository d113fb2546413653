#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collector/accounting/snapshot.h"
#include "collector/model/activity.h"
#include "collector/model/names.h"
#include "collector/model/power_reading.h"
#include "collector/model/shares.h"
#include "config/settings.h"

namespace wavemeter::accounting {

// Turns windows, power readings and names into each workload's totals and job records. It has no I/O, no thread and no
// clock. Records and open accounts always add up to the devices' totals.
class Accounting {
 public:
  Accounting(const config::Settings& settings, TimePoint now, WallTime wall);
  Accounting(const Accounting&) = delete;
  Accounting& operator=(const Accounting&) = delete;
  ~Accounting();

  // These two come before all else. Devices must keep the ids that they have in the carryover.
  void restore(const Carryover& carryover);
  void restore_idle_power(const std::map<std::string, double>& watts);

  void reconfigure(const config::Settings& settings);
  void set_devices(const std::vector<Device>& devices, TimePoint now);
  // A process must be told of before its first window.
  void learn(WorkloadNews&& news, TimePoint now);
  // Those for which the container logs may yet have better labels.
  std::vector<Naming> unnamed() const;

  // The result lasts until the next call. Windows and readings may arrive in either order, up to a few seconds apart.
  const WindowShares& add_window(const CounterWindow& window, const WindowActivity& activity);
  void add_reading(const PowerReading& reading);
  // Splits the energy that has been read so far, although its step is not over.
  void split_energy_now();

  // Ends the accounts and series that are due. Call it about once a second.
  void advance(TimePoint now, WallTime wall);
  std::vector<JobRecord> take_records();
  std::vector<JobRecord> open_accounts() const;
  std::map<std::string, double> idle_power() const;
  AccountingSnapshot snapshot();

  // Ends every account. Only take_records() may follow.
  Carryover stop(TimePoint now);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::accounting
