#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace wavemeter::cli {

struct ReportOptions {
  std::vector<std::string> files;  // at most two
  std::string input;               // comes before them
  bool json = false;
  bool perfetto = false;
};

Result<> run_report(const ReportOptions& options);

}  // namespace wavemeter::cli
