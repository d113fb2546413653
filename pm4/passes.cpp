#include <algorithm>
#include <map>

#include "pm4/program.h"

namespace wavemeter::pm4 {
namespace {

// Every window is checked against the clock.
bool is_in_every_pass(const Event& event) { return event.name == "grbm_count"; }

// A block's events take turns in groups that fill its slots.
struct Rotation {
  size_t free_slots = 1;
  size_t events = 0;
  size_t groups() const { return std::max<size_t>(1, (events + free_slots - 1) / free_slots); }
};

}  // namespace

std::vector<std::vector<Event>> plan_passes(const Target& target, std::span<const Event> events) {
  std::map<std::string_view, Rotation> rotations;
  for (const Block& block : target.blocks) rotations[block.name].free_slots = block.slots.size();
  if (const auto clock = std::ranges::find_if(events, is_in_every_pass); clock != events.end()) {
    Rotation& rotation = rotations[clock->block];
    rotation.free_slots = std::max<size_t>(1, rotation.free_slots - 1);
  }

  std::vector<size_t> group_of(events.size());
  size_t pass_count = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    Rotation& rotation = rotations[events[i].block];
    if (!is_in_every_pass(events[i])) group_of[i] = rotation.events++ / rotation.free_slots;
    pass_count = std::max(pass_count, rotation.groups());
  }

  std::vector<std::vector<Event>> passes(pass_count);
  for (size_t pass = 0; pass < pass_count; ++pass) {
    for (size_t i = 0; i < events.size(); ++i) {
      if (is_in_every_pass(events[i]) || group_of[i] == pass % rotations[events[i].block].groups()) {
        passes[pass].push_back(events[i]);
      }
    }
  }
  return passes;
}

}  // namespace wavemeter::pm4
