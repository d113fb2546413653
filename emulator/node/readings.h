#pragma once

#include <string>

#include "emulator/node/hardware.h"

namespace emu {

// What a board's firmware reports at this moment.
struct Readings {
  double watts;  // on an APU, the whole package's
  double gfx_watts;
  double cpu_watts;
  double joules;  // since the last reset
  uint32_t busy_percent;
  uint32_t memory_busy_percent;
  uint32_t edge_celsius;
  uint32_t junction_celsius;
  uint32_t memory_celsius;
  uint32_t clock_mhz;
  uint32_t memory_mhz;
  uint32_t millivolts;
  uint32_t fan_rpm;
  uint32_t pcie_lanes;
  bool too_hot;
};

Readings take_readings(Card& card);

// The content of the board's gpu_metrics file.
std::string gpu_metrics(const Card& card, const Readings& readings);

}  // namespace emu
