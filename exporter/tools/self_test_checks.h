#pragma once

#include <optional>
#include <vector>

#include "exporter/status/view.h"
#include "exporter/tools/check.h"
#include "exporter/tools/kernel_runner.h"

// Judges one run of the test kernel on one GPU. No I/O.
namespace wavemeter::tools {

// The query that the views below need.
inline constexpr std::string_view kTrialQuery = "events=grbm_count,grbm_busy,sq_waves";

struct Trial {
  int32_t pid = 0;
  KernelRun run;
  status::GpuView quiet;                // a moment before `before`, with no kernel of ours in between
  status::GpuView before;               // just before the launch
  std::vector<status::GpuView> during;  // one for each read while the kernel ran
  status::GpuView after;
  std::optional<KernelRun> uncounted;  // the same kernel with the counters off
};

// clock, waves, attribution, read_index and overhead.
std::vector<Check> check_trial(const Trial& trial);

}  // namespace wavemeter::tools
