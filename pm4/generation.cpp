#include "pm4/generation.h"

#include <array>

namespace wavemeter::pm4 {

constexpr Generation kGfx9 = {.name = "gfx9",
                              .event_family = EventFamily::kGcn,
                              .ib_cache_policy = 1,
                              .copy_control = 0x02002500,
                              .has_short_acquire = true,
                              .sq_prologue = 0xFFFF007F,
                              .sq_after_select = 0xFFFF0057,
                              .sets_rlc_clock = true,
                              .sets_sq_mask = true,
                              .labels_xcc = true,
                              .time_slices = true};

constexpr Generation kGfx10 = {.name = "gfx10",
                               .event_family = EventFamily::kRdna2And3,
                               .ib_cache_policy = 1,
                               .copy_control = 0x200,
                               .sq_prologue = 0x7F,
                               .sq_after_select = 0x57,
                               .always_counts_grbm = true,
                               .has_wgps = true,
                               .has_gfxoff = true,
                               .time_slices = true};

constexpr Generation kGfx11 = {.name = "gfx11",
                               .event_family = EventFamily::kRdna2And3,
                               .ib_cache_policy = 1,
                               .copy_control = 0x200,
                               .has_register_pairs = true,
                               .sq_prologue = 0x55,
                               .sq_after_select = 0x55,
                               .forces_counting = true,
                               .has_wgps = true,
                               .has_gfxoff = true,
                               .gates_perfmon_clock = true};

constexpr Generation kGfx12 = {.name = "gfx12",
                               .event_family = EventFamily::kRdna4,
                               .ib_cache_policy = 3,
                               .copy_control = 0x06006200,
                               .has_register_pairs = true,
                               .sq_prologue = 0x55,
                               .sq_after_select = 0x55,
                               .samples_at_stop = true,
                               .forces_counting = true,
                               .has_wgps = true,
                               .has_gfxoff = true,
                               .gates_perfmon_clock = true};

std::span<const Generation* const> generations() {
  static constexpr std::array kAll = {&kGfx9, &kGfx10, &kGfx11, &kGfx12};
  return kAll;
}

}  // namespace wavemeter::pm4
