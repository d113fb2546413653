#pragma once

#include "config/load.h"
#include "exporter/cli/common/report.h"

namespace wavemeter::cli {

// The settings in force as YAML, then in comments what they mean for each target.
Result<Report> check_config(const config::Sources& sources);

}  // namespace wavemeter::cli
