#pragma once

#include <string>

#include "base/result.h"
#include "config/settings.h"

namespace wavemeter::cli {

struct DumpOptions {
  std::string format = "text";  // or openmetrics
};

Result<int> run_dump(const DumpOptions& options, const config::Settings& settings);

}  // namespace wavemeter::cli
