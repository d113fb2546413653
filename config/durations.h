#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace wavemeter::config {

// Such as 100ms, 1.5s or 1h30m. A number needs its unit, unless it is 0.
Result<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

}  // namespace wavemeter::config
