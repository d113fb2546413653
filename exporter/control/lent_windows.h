#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collector/model/counts.h"

// A borrower's windows on their way to the daemon, a line each: GPU PARTITION BEGIN END COUNTED EVENT,CELL,CELL ...
namespace wavemeter::control {

std::string format_windows(std::span<const LentWindow> windows);
Result<std::vector<LentWindow>> parse_windows(std::string_view text);

}  // namespace wavemeter::control
