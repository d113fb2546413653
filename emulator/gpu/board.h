#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "emulator/gpu/chip.h"

namespace emu {

// The last number is a WGP on RDNA and a CU elsewhere.
struct FusedUnit {
  uint32_t se, sa, unit;
};

enum class MetricsRevision { kNone, k1_0, k1_3, k1_5, k1_7, k2_1, k3_0 };

// A product that AMD sells. Engines, units and channels are per XCC.
struct Board {
  std::string_view name;
  std::string_view model;
  const Chip& chip;
  uint32_t device_id;
  uint32_t revision;
  uint32_t xccs = 1;
  uint32_t engines;
  uint32_t arrays = 1;
  uint32_t cus_per_array;  // fused-off ones included
  std::span<const FusedUnit> fused;
  uint32_t l2_channels;  // that work
  uint32_t clock_mhz;
  uint32_t memory_mhz;
  uint32_t memory_bits;
  uint64_t vram_mib;
  uint32_t process_slots;
  double idle_watts;
  double cap_watts;
  MetricsRevision metrics;
  bool apu = false;
  uint32_t fused_engines = 0;      // a mask
  uint32_t fused_l2_channels = 0;  // a mask, over all that the chip has

  const Generation& generation() const { return chip.generation; }
  bool rdna() const { return chip.generation.rdna; }
  uint32_t wave_size() const { return rdna() ? 32 : 64; }
  double clock_hertz() const { return clock_mhz * 1e6; }
  // One bit for each CU that works.
  uint32_t cu_mask(uint32_t se, uint32_t sa) const;
  uint32_t cus_per_xcc() const;
  // What the driver demands of a queue for each XCC. The save area includes the control stack.
  uint32_t control_stack_bytes() const;
  uint32_t save_area_bytes() const;
};

std::span<const Board> boards();

}  // namespace emu
