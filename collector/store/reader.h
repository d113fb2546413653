#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "collector/model/account.h"
#include "collector/store/sqlite.h"

namespace wavemeter::store {

struct Selection {
  // A record belongs to the moment before its end, so that one which was cut at midnight belongs to its own day.
  WallTime since;
  WallTime until = WallTime::max();
  std::string job_id;      // empty: any workload
  bool with_open = false;  // also the accounts that a running daemon has not ended yet
};

enum class Grouping : uint8_t { kNamespace, kUser, kAccount };

// Seconds are those of devices. GPU seconds count a partition as its part of a board.
struct RecordSum {
  uint64_t records = 0;
  double active_seconds = 0;
  double estimated_seconds = 0;
  double allocated_seconds = 0;
  double active_gpu_seconds = 0;
  double allocated_gpu_seconds = 0;
  std::optional<double> active_joules;
  std::optional<double> idle_joules;
  bool includes_cpu = false;
};

// The job records in --path.state at one moment, whether or not a daemon runs. It writes none, and holds none in
// memory. The open accounts of a daemon that has died count as records, as the next one will write them.
class Reader {
 public:
  static Result<Reader> open(const std::string& directory);

  // In the order of their ends, but for open accounts, which come last.
  Result<> for_each(const Selection& selection, const std::function<void(const JobRecord&)>& visit);
  // What lacks the label is under the empty name.
  Result<std::map<std::string, RecordSum, std::less<>>> sum(const Selection& selection, Grouping grouping);

 private:
  void select(std::string_view columns, const Selection& selection, const std::function<void(const Statement&)>& visit);

  std::unique_ptr<Database> database_;
  bool has_tables_ = false;
  bool daemon_runs_ = false;
};

}  // namespace wavemeter::store
