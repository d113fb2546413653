#include "collector/model/status.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace wavemeter {

bool is_resting(const SourceStatus& status) {
  constexpr std::array<std::string_view, 6> kReasons = {"starting", "disabled", "paused", "lent", "idle", "duty_cycle"};
  return std::ranges::find(kReasons, status.reason) != kReasons.end();
}

}  // namespace wavemeter
