#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "config/settings.h"

namespace wavemeter::cli {

struct TopOptions {
  std::string event = "sq_busy_cycles";
  std::string gpu;
  double delay_seconds = 1;
  uint32_t iterations = 0;  // 0: until told to stop, or once where the output is not a terminal
};

Result<int> run_top(const TopOptions& options, const config::Settings& settings);

}  // namespace wavemeter::cli
