#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "config/settings.h"
#include "pm4/events.h"

namespace wavemeter::config {

struct EventSelection {
  std::vector<pm4::Event> events;    // each once, in the order asked for
  std::vector<std::string> skipped;  // events and presets that were asked for by name and that the target lacks
};

// Expands presets and applies custom events.
EventSelection select_events(const Counters& counters, const pm4::Target& target);

// The canonical name of an event or preset that some target has. An error names the nearest matches.
Result<std::string> resolve_event_name(std::string_view name, const std::vector<CustomEvent>& custom);

// Whether some target has the event without counters.custom.
bool is_built_in_event(std::string_view name);

bool applies_to(const CustomEvent& event, const pm4::Target& target);

}  // namespace wavemeter::config
