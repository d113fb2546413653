#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/energy/energy_meter.h"
#include "collector/energy/hindsight.h"
#include "collector/energy/idle_power.h"
#include "collector/energy/power_model.h"
#include "collector/energy/recent_windows.h"
#include "collector/energy/snapshot.h"

namespace wavemeter::energy {

using TenantTotals = std::map<Tenant, Energy>;

// One socket's energy. It lines readings up with windows, and at the end of each step adds the same joules to its own
// total and to those of the tenants.
class SocketAccount {
 public:
  struct Share {
    Tenant tenant;
    Energy energy;
  };

  explicit SocketAccount(TenantTotals& totals) : totals_(totals) {}

  // The devices whose power its sensor measures.
  void set_devices(const std::vector<const Device*>& devices);
  void set_idle_watts(std::optional<double> watts) { configured_idle_watts_ = watts; }
  void forget_events();

  void add_window(const CounterWindow& window, const WindowShares& shares);
  void add_reading(const sensors::PowerReading& reading);
  void rename(WorkloadId from, WorkloadId into);

  // Empty until power has been read, and while the socket is gone.
  std::optional<SocketEnergy> report(const std::string& gpu) const;
  const std::vector<Share>& latest_shares() const { return shares_; }
  double latest_seconds() const { return latest_seconds_; }

 private:
  struct Member {
    DeviceId id = 0;
    double size = 0;  // its part of the socket
    TimePoint covered_until;
  };
  struct MeteredReading {
    TimePoint time;
    Interval interval;
    std::optional<double> watts;
    bool averaged = true;
    double clock_hertz = 0;
    bool firmware_busy = false;
  };
  struct Step {
    std::optional<TimePoint> begin;
    Interval measured;
    bool hidden_work = false;  // the firmware saw work that nothing else could
  };

  void settle_readings();
  void settle(const MeteredReading& reading);
  void learn_from(const MeteredReading& reading);
  void tally_until(TimePoint time);
  void close_step(TimePoint end);
  void split(Energy energy);
  bool split_by_model(Microjoules active);
  std::optional<double> idle_watts() const;

  TenantTotals& totals_;
  std::vector<Member> members_;
  std::optional<double> configured_idle_watts_;

  EnergyMeter meter_;
  IdlePower idle_;
  PowerModel model_;
  Hindsight hindsight_;
  RecentWindows windows_;
  std::vector<MeteredReading> waiting_;  // for the windows that reach them
  Tally around_reading_;

  Step step_;
  Tally step_tally_;
  TimePoint tallied_until_;
  std::vector<double> weights_;

  bool has_power_ = false;
  bool from_accumulator_ = false;
  Energy total_;
  double unmeasured_seconds_ = 0;
  Energy latest_;
  double latest_seconds_ = 0;
  std::vector<Share> shares_;
};

}  // namespace wavemeter::energy
