#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "exporter/cli/common/family.h"
#include "exporter/cli/common/signals.h"

namespace wavemeter::cli {

struct SubjectOptions {
  bool all = false;
  std::vector<int32_t> pids;
  std::vector<std::string> command;
  bool no_inherit = false;
};

// What stat or record watches, and so what ends it: a command, some processes, or nothing but a signal.
class Subject {
 public:
  Subject(const SubjectOptions& options, Signals& signals);

  // Fails where a pid names no process.
  Result<> check() const;
  // Null for whole GPUs.
  std::shared_ptr<const Family> family() const { return family_; }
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

  const SubjectOptions& options_;
  Signals& signals_;
  std::shared_ptr<Family> family_;
  std::optional<pid_t> running_;
  int exit_status_ = 0;
};

}  // namespace wavemeter::cli
