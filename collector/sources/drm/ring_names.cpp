#include "collector/sources/drm/ring_names.h"

#include <algorithm>
#include <array>

namespace wavemeter::activity {

bool ring_runs_shaders(std::string_view name) {
  // The copy engines with their rings for page tables, then the video engines.
  constexpr auto kOthers = std::to_array<std::string_view>({"sdma", "page", "uvd", "vce", "vcn", "jpeg", "vpe"});
  return std::ranges::none_of(kOthers, [&](std::string_view other) { return name.starts_with(other); });
}

}  // namespace wavemeter::activity
