#include "collector/counters/plan.h"

#include <algorithm>
#include <map>

#include "pm4/program.h"

namespace wavemeter::counters {
namespace {

constexpr double kBoost = 1.25;  // Radeons run above the clock that KFD reports
constexpr uint32_t kAssumedClockMhz = 3000;
constexpr double kNarrowRange = 4294967296.0;
constexpr double kShareOfWrapTime = 0.6;
constexpr Duration kShortestWindow = std::chrono::milliseconds(2);

}  // namespace

Result<Plan> make_plan(const pm4::Target& target, const pm4::Topology& topology, std::span<const pm4::Event> events,
                       uint32_t max_clock_mhz) {
  Plan plan{.peak_hertz = (max_clock_mhz != 0 ? max_clock_mhz : kAssumedClockMhz) * 1e6 * kBoost};
  std::map<std::string, EventLayoutPtr> layouts;  // an event that is in several passes has one
  for (const std::vector<pm4::Event>& members : pm4::plan_passes(target, events)) {
    auto program = pm4::build_program(target, topology, members, 0);
    if (!program) return Failure(program.error());
    if (members.size() > protocol::kMaxEventsPerPass || program->result_bytes > protocol::kMaxResultBytes) {
      return fail("a pass of {} events and {} bytes is too large", members.size(), program->result_bytes);
    }
    Pass& pass = plan.passes.emplace_back(Pass{.result_bytes = program->result_bytes});
    for (pm4::ResultRange& range : program->results) {
      EventLayoutPtr& layout = layouts[range.event.name];
      if (!layout) layout = std::make_shared<const EventLayout>(EventLayout{range.event.name, std::move(range.cells)});
      const auto block = pm4::find_block(target, range.event.block) - target.blocks.data();
      PlannedEvent planned{.event = range.event,
                           .code = {static_cast<uint16_t>(block), static_cast<uint16_t>(range.event.id)},
                           .layout = layout,
                           .offsets = std::move(range.offsets),
                           .narrow = range.bits == 32};
      if (planned.narrow) {
        const double seconds = kNarrowRange / (range.event.max_step_per_clock * plan.peak_hertz);
        planned.wraps_after = from_seconds(seconds);
        pass.longest_window =
            std::clamp(from_seconds(seconds * kShareOfWrapTime), kShortestWindow, pass.longest_window);
      }
      pass.events.push_back(std::move(planned));
    }
  }
  return plan;
}

}  // namespace wavemeter::counters
