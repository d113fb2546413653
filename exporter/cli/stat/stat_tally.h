#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "exporter/cli/common/family.h"
#include "exporter/cli/stat/stat_plan.h"
#include "exporter/status/view.h"

namespace wavemeter::cli {

struct StatRow {
  std::string gpu;
  pm4::Location place;
  std::string label;
  std::string_view unit;
  std::optional<uint64_t> value;
  std::optional<uint64_t> uncertain;  // of a share: the part of `value` that may belong to a neighbour
  std::string_view absence;           // why there is no value: "not supported", "not counted" or "stuck"
  double seconds = 0;                 // for which the event was counted
  double counted_ratio = 0;           // the same, as a part of the interval
};

// Adds up what happens from one view to the next. It remembers a process's share, so the process may end and expire.
class StatTally {
 public:
  // With a family, only its share counts.
  StatTally(std::vector<StatCounter> counters, std::shared_ptr<const Family> family, const status::NodeView& start);

  void add(const status::NodeView& view);
  // These two tell what was added since the last take(). A GPU that is `unused` reads 0 even if it was not counted.
  void add_rates(const std::string& gpu, figures::Work& work) const;
  std::vector<StatRow> take(const std::set<std::string>& unused = {});

  // These three cover the whole run.
  bool saw_process() const { return saw_process_; }
  double active_seconds() const { return active_seconds_; }
  double estimated_seconds() const { return estimated_seconds_; }

 private:
  using Sums = std::map<pm4::Location, uint64_t>;
  using ProcessId = std::tuple<std::string, int32_t, uint64_t>;  // GPU, pid and start time

  struct Progress {
    StatCounter counter;
    Sums sums;
    // Of the processes' shares, over all cells.
    uint64_t shared = 0;
    uint64_t uncertain = 0;
    double seconds = 0;
    double elapsed = 0;
    bool stuck = false;
    // The totals in the latest view that had them.
    status::Counts last_counts;
    double last_seconds = 0;
    double last_time = 0;
  };

  void add_device(Progress& progress, const status::NodeView& view);
  void add_process(const std::string& gpu, const status::ProcessView& process, status::UsageView& last);

  std::vector<Progress> progress_;
  std::shared_ptr<const Family> family_;
  std::map<ProcessId, status::UsageView> processes_;
  bool saw_process_ = false;
  double active_seconds_ = 0;
  double estimated_seconds_ = 0;
};

}  // namespace wavemeter::cli
