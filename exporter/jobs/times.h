#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "collector/model/account.h"

namespace wavemeter::jobs {

// 2026-10, 2026-10-01 or 2026-10-01T08:00:00Z, all in UTC unless they have an offset; Unix seconds; or 36h, for that
// long before `now`.
Result<WallTime> parse_time(std::string_view text, WallTime now);

// Such as 2026-10-01T08:00:00.250Z.
std::string format_time(WallTime time);

}  // namespace wavemeter::jobs
