#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavemeter::pm4 {

// Which list of a preset applies.
enum class EventFamily : uint8_t { kGcn, kRdna2And3, kRdna4 };

// All that the chips of one graphics generation share. Code asks for a fact, never for a generation.
struct Generation {
  std::string_view name;  // of its files in data/
  EventFamily event_family = EventFamily::kGcn;

  // Packets.
  uint32_t ib_cache_policy = 0;
  uint32_t copy_control = 0;  // COPY_DATA's first dword, for 32 bits from a register to memory
  bool has_short_acquire = false;
  bool has_register_pairs = false;

  // Streams.
  uint32_t sq_prologue = 0;
  uint32_t sq_after_select = 0;
  bool samples_at_stop = false;
  bool sets_rlc_clock = false;
  bool sets_sq_mask = false;
  bool forces_counting = false;     // for every process; otherwise it is left to each queue
  bool always_counts_grbm = false;  // and READ copies its first slot before anything else

  // Shape.
  bool has_wgps = false;
  bool labels_xcc = false;

  // Power and scheduling.
  bool has_gfxoff = false;           // an idle GPU may power its counters off
  bool gates_perfmon_clock = false;  // at the automatic performance level
  bool time_slices = false;          // everyone, once there are more processes or queues than slots
};

extern const Generation kGfx9;
extern const Generation kGfx10;  // GFX10.3 only
extern const Generation kGfx11;  // with GFX11.5
extern const Generation kGfx12;

std::span<const Generation* const> generations();

}  // namespace wavemeter::pm4
