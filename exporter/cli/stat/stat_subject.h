#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporter/cli/common/signals.h"
#include "exporter/cli/stat/stat.h"

namespace wavemeter::cli {

// What stat watches, and so what ends it: a command, some processes, or nothing but a signal.
class StatSubject {
 public:
  StatSubject(const StatOptions& options, Signals& signals) : options_(options), signals_(signals) {}

  // Fails where a pid names no process.
  Result<> check() const;
  // The processes whose share counts, with their descendants. Empty for whole GPUs.
  std::vector<int32_t> roots() const;
  // Such as 'make test'.
  std::string describe() const;

  // Starts the command, if there is one.
  Result<> start();
  // True as soon as it has ended, false at the deadline.
  bool wait(TimePoint deadline);
  // Asks a command that still runs to end, waits for it, and returns its exit status; 0 without a command.
  int finish();

 private:
  bool has_ended();

  const StatOptions& options_;
  Signals& signals_;
  std::optional<pid_t> running_;
  int exit_status_ = 0;
};

}  // namespace wavemeter::cli
