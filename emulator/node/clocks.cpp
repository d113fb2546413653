#include "emulator/node/clocks.h"

#include "emulator/node/sysfs.h"

namespace emu {

void govern_clocks(const Node& node, Card& card) {
  const bool pinned = performance_level(node, card).starts_with("profile_");
  const bool locked_by_version_2 = card.profiler && node.scenario.profiler_ioctl == ProfilerAbi::kMainlineV2;
  // What frees the perfmon clock also holds GFXOFF off. A chip that never gates the clock gets no such favour.
  const bool gates = card.board.generation().gates_perfmon_clock;
  const bool freed = gates && (locked_by_version_2 || !card.perfmon_clock_holders.empty());
  const bool gated = gates && !pinned && !freed;
  const Idling unpinned = card.board.rdna() && !freed ? Idling::kUntilGfxoff : Idling::kSlowly;
  for (const auto& device : card.devices) {
    device->engine.set_idling(pinned ? Idling::kAtFullSpeed : unpinned);
    device->counters.impair(
        {.stuck_blocks = pinned ? std::bitset<kBlockKinds>() : node.scenario.stuck_counters, .clock_gated = gated});
  }
}

}  // namespace emu
