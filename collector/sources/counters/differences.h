#pragma once

#include <span>

#include "collector/sources/counters/window_queue.h"

namespace wavemeter::counters {

// Gives `window` each cell's advance from `before` to `after`, two result buffers of `pass`, and notes the saturated.
// False where a cell fell, or leapt further than `clocks` allow: the counters were reset or read wrongly.
bool take_differences(const Pass& pass, std::span<const std::byte> before, std::span<const std::byte> after,
                      double clocks, PendingWindow& window);

}  // namespace wavemeter::counters
