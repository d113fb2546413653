#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/settings.h"
#include "exporter/cli/common/subject.h"
#include "exporter/cli/stat/stat_output.h"

namespace wavemeter::cli {

// Zero and empty mean "not given".
struct StatOptions {
  std::vector<std::string> events;
  std::vector<std::string> figures;
  std::string per;
  std::string gpu;
  SubjectOptions subject;
  uint32_t interval_ms = 0;
  uint32_t interval_count = 0;
  uint32_t timeout_ms = 0;
  StatFormat format;
  std::string output;
  bool append = false;
  int verbosity = 0;
};

// Returns the exit status: the command's, if there is one.
Result<int> run_stat(const StatOptions& options, const config::Settings& settings);

}  // namespace wavemeter::cli
