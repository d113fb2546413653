#include "collector/sources/sensors/reset_counter.h"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <xf86drm.h>

#include <algorithm>
#include <utility>

#include "collector/sources/devices/render_node.h"

namespace wavemeter::sensors {

void ResetCounter::query_driver() {
  if (!render_minor_) return;
  const UniqueFd node(::open(devices::render_node_path(*render_minor_).c_str(), O_RDWR | O_CLOEXEC));
  uint32_t losses = 0;
  drm_amdgpu_info request{.return_pointer = reinterpret_cast<uintptr_t>(&losses),
                          .return_size = sizeof losses,
                          .query = AMDGPU_INFO_VRAM_LOST_COUNTER};
  answering_ = node && drmCommandWrite(node.get(), DRM_AMDGPU_INFO, &request, sizeof request) == 0;
  if (!answering_) return;
  // The driver's count starts again when it is reloaded.
  const uint32_t before = std::exchange(vram_losses_, losses).value_or(0);
  const uint32_t added = losses >= before ? losses - before : losses;
  total_ += added - std::min(added, std::exchange(seen_but_not_queried_, 0));
}

void ResetCounter::note_refusal() {
  if (!std::exchange(in_reset_, true)) total_before_reset_ = total_;
}

void ResetCounter::note_recovery() {
  if (!std::exchange(in_reset_, false) || total_ != total_before_reset_) return;
  ++total_;
  if (!answering_) ++seen_but_not_queried_;
}

std::optional<uint64_t> ResetCounter::total() const {
  return vram_losses_ || total_ > 0 ? std::optional(total_) : std::nullopt;
}

}  // namespace wavemeter::sensors
