#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/accounting/energy/energy_meter.h"
#include "collector/accounting/energy/hindsight.h"
#include "collector/accounting/energy/idle_power.h"
#include "collector/accounting/energy/power_model.h"
#include "collector/accounting/energy/recent_windows.h"
#include "collector/accounting/energy/snapshot.h"
#include "config/settings.h"

namespace wavemeter::energy {

// One socket's energy. It lines readings up with windows, and at the end of each step adds the same joules to its own
// total and to `out`, account by account.
class SocketSplitter {
 public:
  explicit SocketSplitter(std::vector<Share>& out) : out_(out) {}

  void restore(const SocketTotals& totals) { totals_ = totals; }
  void restore_idle_watts(double watts);
  // The devices whose power its sensor measures.
  void set_devices(const std::vector<const Device*>& devices);
  void reconfigure(const config::Settings& settings);
  void forget_events();
  // Its part of a step that has stalled goes to overflow.
  void forget(WorkloadId workload);

  void add_window(const CounterWindow& window, const WindowShares& shares);
  void add_reading(const PowerReading& reading);
  // With the latest reading, whether or not windows have reached it.
  void end_step();

  // These two are empty until power has been read, and the first while the socket is gone.
  std::optional<SocketEnergy> report(const std::string& gpu) const;
  std::optional<TimePoint> split_until() const;
  const SocketTotals& totals() const { return totals_; }
  std::optional<double> learned_idle_watts() const { return idle_.watts(); }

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
    TimePoint last_reading;
    Interval measured;
    bool hidden_work = false;  // the firmware saw work that nothing else could
  };

  void settle_readings();
  void settle(const MeteredReading& reading);
  void learn_from(const MeteredReading& reading);
  void sum_until(TimePoint time);
  void close_step(TimePoint end);
  void split(Energy energy);
  bool split_by_model(Microjoules active);
  std::optional<double> idle_watts() const;

  std::vector<Share>& out_;
  std::vector<Member> members_;
  bool includes_cpu_ = false;
  std::optional<double> configured_idle_watts_;
  Duration patience_{};  // of a reading, for the windows that reach it

  EnergyMeter meter_;
  IdlePower idle_;
  PowerModel model_;
  Hindsight hindsight_;
  RecentWindows windows_;
  std::vector<MeteredReading> waiting_;  // for the windows that reach them
  WorkTable around_reading_;

  Step step_;
  WorkTable step_work_;
  TimePoint summed_until_;
  std::vector<double> weights_;

  bool has_power_ = false;
  bool from_accumulator_ = false;
  SocketTotals totals_;
  Energy latest_;
  double latest_seconds_ = 0;
  std::vector<Share> shares_;
};

}  // namespace wavemeter::energy
