#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "exporter/cli/common/family.h"
#include "exporter/figures/work.h"
#include "exporter/status/view.h"

namespace wavemeter::cli {

// Adds up a subject's time, launches and energy on each device, from one view to the next.
class UseTally {
 public:
  // Without a family, the subject is everyone.
  UseTally(std::shared_ptr<const Family> family, const status::NodeView& start);

  void add(const status::NodeView& view);
  // Power is read about once a second, so the last joules of a subject that has ended come later.
  bool awaits_energy() const;
  void add_late_energy(const status::NodeView& view);

  bool has_seen(const std::string& device) const;
  // All but the rates of events, since the last call or since `counted_from`, whichever is later.
  figures::Work take(const std::string& device, double counted_from);

 private:
  struct Account {
    double active_seconds = 0;
    double members_seconds = 0;
    double joules = 0;
    bool has_member = false;
  };
  struct Totals {
    double active_seconds = 0;
    double waiting_seconds = 0;
    double packets = 0;
  };
  struct Use {
    figures::Work work;
    double began = 0;
    double reached = 0;
    // The stretch in which the subject's joules fell.
    std::optional<double> energy_began;
    std::optional<double> energy_reached;
    bool seen = false;
    std::map<uint64_t, Account> accounts;  // by workload
    std::map<uint64_t, Totals> last_of_workloads;
    std::map<uint64_t, double> last_joules;
    std::map<std::pair<int32_t, uint64_t>, Totals> last_of_members;  // by pid and start time
  };

  static Totals totals_of(const status::UsageView& usage);
  static void add_growth(Use& use, uint64_t workload, const status::UsageView& now, const Totals& last);
  static void add_energy(Use& use, const status::GpuView& gpu);
  void add_time(Use& use, const status::GpuView& gpu) const;

  std::shared_ptr<const Family> family_;
  std::map<std::string, Use> uses_;
};

}  // namespace wavemeter::cli
