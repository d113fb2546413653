#pragma once

#include <cstdint>
#include <optional>

namespace wavemeter::activity {

// What a process holds on a device, in bytes. What no source tells is empty.
struct Memory {
  std::optional<uint64_t> vram;
  std::optional<uint64_t> gtt;

  uint64_t total() const { return vram.value_or(0) + gtt.value_or(0); }
  bool operator==(const Memory&) const = default;
};

// KFD counts the bytes that were requested as VRAM, wherever they lie. fdinfo counts those same buffers, where they
// lie. So KFD adds only what fdinfo cannot have seen.
inline Memory with_kfd_figure(Memory by_fdinfo, std::optional<uint64_t> requested, bool vram_is_gtt) {
  if (!requested || *requested < by_fdinfo.total()) return by_fdinfo;
  const uint64_t unseen = *requested - by_fdinfo.total();
  std::optional<uint64_t>& place = vram_is_gtt ? by_fdinfo.gtt : by_fdinfo.vram;
  place = place.value_or(0) + unseen;
  return by_fdinfo;
}

}  // namespace wavemeter::activity
