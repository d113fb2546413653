#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace emu {

enum Target { kGfx900, kGfx906, kGfx908, kGfx90a, kGfx942, kGfx950, kGfx1200, kGfx1201 };

std::string_view target_name(Target target);

// The last number is a CU on GFX9 and a WGP on GFX12.
struct FusedUnit {
  uint32_t se, sa, unit;
};

enum class MetricsRevision { kNone, k1_0, k1_3, k1_5, k1_7 };

// A product that AMD sells. Engines, units and channels are per XCC.
struct Board {
  std::string_view name;
  std::string_view model;
  Target target;
  uint32_t target_version;
  uint32_t device_id;
  uint32_t revision;
  uint32_t xccs = 1;
  uint32_t engines;
  uint32_t arrays = 1;
  uint32_t cus_per_array;  // fused-off ones included
  std::span<const FusedUnit> fused;
  uint32_t l2_channels;
  uint32_t clock_mhz;
  uint32_t memory_mhz;
  uint32_t memory_bits;
  uint64_t vram_mib;
  uint32_t process_slots;
  double idle_watts;
  double cap_watts;
  MetricsRevision metrics;

  bool gfx12() const { return target >= kGfx1200; }
  bool mi300_or_later() const { return target == kGfx942 || target == kGfx950; }
  bool radeon() const { return gfx12() || target == kGfx900; }
  uint32_t wave_size() const { return gfx12() ? 32 : 64; }
  uint32_t queue_slots() const { return gfx12() ? 4 : 24; }
  double clock_hertz() const { return clock_mhz * 1e6; }
  // One bit for each CU that works.
  uint32_t cu_mask(uint32_t se, uint32_t sa) const;
  uint32_t cus_per_xcc() const;
};

std::span<const Board> boards();

}  // namespace emu
