#pragma once

#include <vector>

#include "config/settings.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/doctor/check.h"

namespace wavemeter::cli {

struct SelfTestResult {
  status::NodeView loaded;  // the last view in which the counters were still on
  std::vector<Check> checks;
};

// The settings that the meter's own collector needs for the test.
config::Settings self_test_settings(config::Settings settings);

// Runs the test kernel on every GPU that counts in `view`, side by side. It leaves the meter's collector paused.
SelfTestResult run_self_test(Meter& meter, const status::NodeView& view, const config::Settings& settings,
                             Signals& signals);

}  // namespace wavemeter::cli
