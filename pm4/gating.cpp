#include "pm4/gating.h"

#include <algorithm>
#include <array>

namespace wavemeter::pm4 {

// Only these four were measured to be right without it, on a gfx1201. An id decides, since a name can be redefined.
bool needs_perfmon_clock(const Target& target, const Event& event) {
  constexpr std::array kOwnClock = {"grbm_count", "grbm_busy", "sq_waves", "sq_busy_cycles"};
  return target.generation.gates_perfmon_clock && std::ranges::none_of(kOwnClock, [&](const char* name) {
           const auto known = find_event(target, name);
           return known && known->block == event.block && known->id == event.id;
         });
}

QueueGating queue_gating(const Target& target, const Event& event) {
  if (target.generation.forces_counting) return QueueGating::kNone;
  if (event.block == "SQ") return QueueGating::kCertain;
  return event.block == "TA" || event.block == "TCP" ? QueueGating::kPossible : QueueGating::kNone;
}

}  // namespace wavemeter::pm4
