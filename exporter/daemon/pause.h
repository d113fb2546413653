#pragma once

#include <optional>
#include <string>

#include "config/load.h"

namespace wavemeter::daemon {

struct PauseRequest {
  std::string gpu;  // empty: the whole node
  std::optional<std::string> length;
  config::Sources sources;
};

// These ask the running daemon, and print what it did.
Result<> pause(const PauseRequest& request);
Result<> resume(const PauseRequest& request);

}  // namespace wavemeter::daemon
