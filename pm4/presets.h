#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "pm4/events.h"

namespace wavemeter::pm4 {

// A named set of events.
struct Preset {
  std::string_view name;
  std::string_view purpose;
  // By EventFamily: event names, separated by spaces; of a|b, the first that the target has.
  std::array<std::string_view, 3> events;
  std::string_view key_event = "grbm_count";  // a target that lacks it lacks the preset
};

std::span<const Preset> presets();
const Preset* find_preset(std::string_view name);

// Those of its events that the target has.
std::vector<Event> events_of(const Target& target, const Preset& preset);

}  // namespace wavemeter::pm4
