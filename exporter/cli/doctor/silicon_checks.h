#pragma once

#include <vector>

#include "collector/sources/counters/raw_counters.h"
#include "exporter/cli/doctor/check.h"

// Judges how an RDNA GPU's counters behave when they are left to themselves. No I/O.
namespace wavemeter::cli {

struct RawTrial {
  counters::RawReading fresh;                // right after a START, with no kernel of ours
  counters::RawReading rested;               // a second later, with no packet in between
  std::vector<counters::RawReading> loaded;  // after another START, all through a kernel that outlasts a 32-bit cell
  bool has_narrow_cells = true;
};

// saturation, free_running and gfxoff.
std::vector<Check> check_silicon(const RawTrial& trial, const std::string& gpu);

}  // namespace wavemeter::cli
