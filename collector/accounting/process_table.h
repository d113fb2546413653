#pragma once

#include <deque>
#include <map>
#include <memory>

#include "collector/accounting/estimators/history.h"
#include "collector/accounting/totals.h"
#include "config/settings.h"

namespace wavemeter::accounting {

inline constexpr size_t kMaxProcessTotals = 2048;

// A pid and its start time, with all that is known of it.
struct Process {
  struct OnDevice {
    Totals totals;
    History history;
  };

  std::string comm;
  std::vector<int32_t> ancestors;
  WorkloadId workload = kUnattributed;
  std::optional<TimePoint> left_at;
  TimePoint last_seen;  // the end of its latest window
  std::map<DeviceId, OnDevice> devices;
  bool lacks_series = false;

  std::shared_ptr<const ProcessTotals> published;
  bool stale = true;  // `published` must be made again
};

// The processes that are on a GPU, and those that lately were. Those that have left make room for those that come.
class ProcessTable {
 public:
  void reconfigure(const config::Settings& settings);

  void arrive(ProcessChange&& change, WorkloadId workload);
  // Returns its workload, unless it had left already.
  std::optional<WorkloadId> leave(ProcessKey key, TimePoint now);
  Process* find(ProcessKey key);
  // With `afresh`, their totals start again, as they must under labels that take the place of ones that were shown.
  void reassign(WorkloadId from, WorkloadId into, bool afresh);

  // Null where there is no room. `process.last_seen` must be the end of the window at hand, as for all in that window.
  Process::OnDevice* enter(Process& process, DeviceId device, const DeviceBook& book);
  void expire(TimePoint now);

  void describe(const DeviceBooks& books, AccountingSnapshot& out);

 private:
  void clear(Process& process);
  bool drop_oldest(TimePoint seen_before);

  config::Workloads limits_;
  bool with_series_ = false;
  std::map<ProcessKey, Process> processes_;
  std::deque<std::pair<ProcessKey, TimePoint>> left_;  // oldest first
  size_t totals_used_ = 0;
  size_t series_used_ = 0;
};

}  // namespace wavemeter::accounting
