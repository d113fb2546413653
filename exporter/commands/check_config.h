#pragma once

#include "config/load.h"
#include "exporter/commands/report.h"

namespace wavemeter::commands {

// The settings in force as YAML, then in comments what they mean for each target.
Result<Report> check_config(const config::Sources& sources);

}  // namespace wavemeter::commands
