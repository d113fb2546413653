#include "collector/sources/counters/plan.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "pm4/gating.h"
#include "pm4/program.h"

namespace wavemeter::counters {
namespace {

constexpr double kShareOfFillTime = 0.6;
constexpr Duration kShortestWindow = std::chrono::milliseconds(2);

}  // namespace

uint64_t PlannedEvent::cell(std::span<const std::byte> results, size_t index) const {
  uint64_t value = 0;
  std::memcpy(&value, &results[offsets[index]], sizeof value);
  return narrow ? value & kNarrowCeiling : value;
}

uint64_t PlannedEvent::fullest_cell(std::span<const std::byte> results) const {
  uint64_t fullest = 0;
  for (size_t index = 0; index < offsets.size(); ++index) fullest = std::max(fullest, cell(results, index));
  return fullest;
}

void Pass::name_events_in(protocol::Request& request) const {
  for (const PlannedEvent& event : events) request.events.at(request.event_count++) = event.code;
}

Duration Pass::longest_window(bool clock_gated) const {
  Duration longest = Duration::max();
  for (const PlannedEvent& event : events) {
    if (!event.narrow || !event.counts_with(clock_gated)) continue;
    longest = std::min(longest, from_seconds(kShareOfFillTime * kNarrowCeiling / event.most_per_second));
  }
  return std::max(longest, kShortestWindow);
}

const PlannedEvent* Plan::find(std::string_view event) const {
  for (const Pass& pass : passes) {
    for (const PlannedEvent& planned : pass.events) {
      if (planned.event.name == event) return &planned;
    }
  }
  return nullptr;
}

Result<Plan> make_plan(const pm4::Target& target, const pm4::Topology& topology, std::span<const pm4::Event> events,
                       uint32_t max_clock_mhz) {
  Plan plan{.peak_hertz = nominal_hertz(max_clock_mhz) * kBoost};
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
      pass.events.push_back(
          {.event = range.event,
           .code = {static_cast<uint16_t>(block), static_cast<uint16_t>(range.event.id)},
           .layout = layout,
           .offsets = std::move(range.offsets),
           .narrow = range.bits == 32,
           .most_per_second = range.event.max_step_per_clock * plan.peak_hertz,
           .needs_perfmon_clock = pm4::needs_perfmon_clock(target, range.event),
           .may_miss_older_queues = pm4::queue_gating(target, range.event) != pm4::QueueGating::kNone});
    }
  }
  return plan;
}

}  // namespace wavemeter::counters
