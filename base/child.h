#pragma once

#include <signal.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace wavemeter {

struct ChildSetup {
  std::vector<std::string> arguments;                   // the first is looked for on PATH
  std::optional<std::vector<std::string>> environment;  // empty: this process's
  sigset_t signal_mask{};
  // If any are given, they become the child's 0, 1, 2 and so on, in turn, and it gets no other.
  std::vector<int> descriptors;
};

// An error's code is errno.
Result<pid_t> start_child(ChildSetup setup);

// As a shell reports it: 128 + N after signal N.
int exit_status_of(int wait_status);

}  // namespace wavemeter
