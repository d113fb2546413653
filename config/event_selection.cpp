#include "config/event_selection.h"

#include <algorithm>

#include "config/suggestions.h"
#include "config/yaml.h"
#include "pm4/presets.h"

namespace wavemeter::config {
namespace {

std::optional<pm4::Event> find_custom(const std::vector<CustomEvent>& custom, const pm4::Target& target,
                                      const std::string& name) {
  for (const CustomEvent& event : custom) {
    if (pm4::canonical_name(event.name) != name || !applies_to(event, target)) continue;
    if (auto defined = pm4::custom_event(target, event.name, event.block, event.id)) return std::move(*defined);
  }
  return std::nullopt;
}

// What one name in counters.events stands for on that target.
std::vector<pm4::Event> expand(const std::string& name, const std::vector<CustomEvent>& custom,
                               const pm4::Target& target) {
  if (const pm4::Preset* preset = pm4::find_preset(name)) {
    auto events = pm4::events_of(target, *preset);
    for (pm4::Event& event : events) event = find_custom(custom, target, event.name).value_or(event);
    return events;
  }
  if (const auto event = find_custom(custom, target, name)) return {*event};
  if (const auto event = pm4::find_event(target, name)) return {*event};
  return {};
}

}  // namespace

bool applies_to(const CustomEvent& event, const pm4::Target& target) {
  if (event.targets.empty()) return pm4::find_block(target, event.block) != nullptr;
  return std::ranges::find(event.targets, target.name) != event.targets.end();
}

bool is_built_in_event(std::string_view name) {
  return std::ranges::any_of(pm4::targets(),
                             [&](const pm4::Target& target) { return pm4::find_event(target, name).has_value(); });
}

EventSelection select_events(const Counters& counters, const pm4::Target& target) {
  EventSelection selection;
  for (const std::string& asked : counters.events) {
    const std::string name = pm4::canonical_name(asked);
    auto events = expand(name, counters.custom, target);
    if (events.empty() && std::ranges::count(selection.skipped, name) == 0) selection.skipped.push_back(name);
    for (pm4::Event& event : events) {
      if (std::ranges::count(selection.events, event.name, &pm4::Event::name) == 0) {
        selection.events.push_back(std::move(event));
      }
    }
  }
  return selection;
}

Result<std::string> resolve_event_name(std::string_view name, const std::vector<CustomEvent>& custom) {
  std::string canonical = pm4::canonical_name(name);
  std::vector<std::string> known;
  known.reserve(custom.size());
  for (const CustomEvent& event : custom) known.push_back(pm4::canonical_name(event.name));
  for (const pm4::Preset& preset : pm4::presets()) known.emplace_back(preset.name);
  if (std::ranges::count(known, canonical) > 0 || is_built_in_event(canonical)) return canonical;

  for (const pm4::Target& target : pm4::targets())
    std::ranges::move(pm4::event_names(target), std::back_inserter(known));
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  const std::string nearest = suggest(name, known);
  return fail("unknown event {}; {}", yaml::quote(name), nearest.empty() ? "`wavemeter list` shows them all" : nearest);
}

}  // namespace wavemeter::config
