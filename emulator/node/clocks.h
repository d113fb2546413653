#pragma once

#include "emulator/node/node.h"

// How the performance level and the profiler ioctl govern a board's clocks, and through them its counters.
namespace emu {

// Call it after either has changed. A level that was written to sysfs takes effect at the next call.
void govern_clocks(const Node& node, Card& card);

}  // namespace emu
