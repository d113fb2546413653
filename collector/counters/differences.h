#pragma once

#include <span>
#include <vector>

#include "collector/counters/plan.h"

namespace wavemeter::counters {

// Puts each cell's advance from `before` to `after`, two result buffers of `pass`, at the start of `out`.
// False where a 64-bit cell fell or leapt further than `clocks` allow: the counters were reset or read wrongly.
bool take_differences(const Pass& pass, std::span<const std::byte> before, std::span<const std::byte> after,
                      double clocks, std::vector<EventCounts>& out);

}  // namespace wavemeter::counters
