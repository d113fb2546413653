#pragma once

#include <optional>
#include <vector>

#include "exporter/cli/doctor/check.h"
#include "exporter/cli/doctor/kernel_runner.h"
#include "exporter/status/view.h"

// Judges the runs of the test kernel on one GPU. No I/O.
namespace wavemeter::cli {

// The query that the views below need.
inline constexpr std::string_view kTrialQuery = "events=grbm_count,grbm_busy,sq_waves";

// Waves that were launched, and those that the GPU's packets stated meanwhile.
struct PacketCounts {
  uint64_t launched = 0;
  uint64_t stated = 0;
};

struct PacketTrial {
  PacketCounts live;     // of a kernel that was read while it ran
  PacketCounts retired;  // of kernels that ended before they were read
  PacketCounts found;    // of one on a queue that only a search knew of
};

struct Trial {
  int32_t pid = 0;
  // A long kernel, under the default events.
  KernelRun run;
  std::vector<status::GpuView> during;  // one for each read while it ran
  std::optional<KernelRun> uncounted;   // the same with the counters off
  // A short one, under events that need no clearing, so that each of its waves must be counted.
  uint64_t waves = 0;
  status::GpuView quiet;   // a moment before `before`, with no kernel of ours in between
  status::GpuView before;  // just before the launch
  status::GpuView after;
  std::optional<PacketTrial> packets;  // empty where tenants' memory is not read
};

// Whether the counted clock is not that of the sensor. It needs only the long kernel's part of the trial.
bool clock_disagrees(const Trial& trial);

// clock, waves, attribution, packets, older_queues, read_index and overhead.
std::vector<Check> check_trial(const Trial& trial);

}  // namespace wavemeter::cli
