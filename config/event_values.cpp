#include "config/event_values.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "config/event_selection.h"
#include "config/values.h"
#include "pm4/presets.h"

namespace wavemeter::config {
namespace {

using yaml::Node;

constexpr size_t kMaxCustomEvents = 256;
constexpr size_t kLongestName = 64;
constexpr std::string_view kCustomExample = "{name: my_event, block: SQ, id: 4}";

// An event becomes amdgpu_NAME_total and amdgpu_workload_NAME_total. Other families start with these words.
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"workload",  "process", "event", "energy", "active",    "allocated", "packets", "jobs",
     "throttled", "ecc",     "pcie",  "xgmi",   "resets",    "power",     "vram",    "gtt",
     "queue",     "info",    "simds", "xccs",   "suspended", "uncertain", "waiting"});

Result<std::string> read_custom_name(const Node& node) {
  const auto text = yaml::as_string(node);
  if (!text) return Failure(text.error());
  std::string name = pm4::canonical_name(trim(*text));
  if (name.empty() || name.size() > kLongestName || name[0] < 'a' || name[0] > 'z' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return node.fail(
        fmt::format("{} cannot be part of a metric's name; use a letter, then up to {} letters, digits or _",
                    yaml::quote(*text), kLongestName - 1));
  }
  if (pm4::find_preset(name) != nullptr || std::ranges::count(kReservedWords, split(name, '_').front()) > 0) {
    return node.fail(fmt::format("{0} could be taken for a preset or another metric; call it my_{0}", name));
  }
  return name;
}

Result<std::string> read_block(const Node& node) {
  std::vector<std::string> names;
  for (const pm4::Target& target : pm4::targets()) {
    for (const pm4::Block& block : target.blocks) {
      if (std::ranges::count(names, block.name) == 0) names.emplace_back(block.name);
    }
  }
  return yaml::as_choice(node, names).map([&](size_t index) { return names[index]; });
}

Result<std::vector<std::string>> read_targets(const Node* node) {
  std::vector<std::string> chosen;
  if (node == nullptr) return chosen;
  const auto words = yaml::as_words(*node);
  if (!words) return Failure(words.error());
  std::vector<std::string> names;
  for (const pm4::Target& target : pm4::targets()) names.emplace_back(target.name);
  for (const Node& word : *words) {
    const auto index = yaml::as_choice(word, names);
    if (!index) return Failure(index.error());
    chosen.push_back(names[*index]);
  }
  return chosen;
}

// A target that is named must take the event. Where none is named, one that takes it is enough.
Result<> check_fit(const CustomEvent& event, const Node& node) {
  Result<> outcome;
  for (const pm4::Target& target : pm4::targets()) {
    if (!applies_to(event, target)) continue;
    const auto defined = pm4::custom_event(target, event.name, event.block, event.id);
    if (defined && event.targets.empty()) return {};
    if (!defined) outcome = node.fail(defined.error().message);
  }
  return outcome;
}

Result<CustomEvent> read_custom_event(const Node& node) {
  const std::vector<std::string> keys = {"name", "block", "id", "targets"};
  if (const auto checked = yaml::expect_map(node, keys); !checked) return Failure(checked.error());
  for (const std::string& key : std::span(keys).first(3)) {
    if (node.find(key) == nullptr) return node.fail(fmt::format("{} is missing; write {}", key, kCustomExample));
  }
  const auto name = read_custom_name(*node.find("name"));
  if (!name) return Failure(name.error());
  const auto block = read_block(*node.find("block"));
  if (!block) return Failure(block.error());
  const auto id = yaml::as_integer(*node.find("id"), 0, 1023);
  if (!id) return Failure(id.error());
  const auto targets = read_targets(node.find("targets"));
  if (!targets) return Failure(targets.error());
  CustomEvent event{*name, *block, *id, *targets};
  return check_fit(event, node).map([&] { return event; });
}

const pm4::Target* first_clash(const CustomEvent& event, const std::vector<CustomEvent>& others) {
  for (const CustomEvent& other : others) {
    if (other.name != event.name) continue;
    for (const pm4::Target& target : pm4::targets()) {
      if (applies_to(event, target) && applies_to(other, target)) return &target;
    }
  }
  return nullptr;
}

// The one name that YAML would not read back as text.
std::string write_name(const std::string& name) { return name == "null" ? yaml::quote(name) : name; }

}  // namespace

Result<std::vector<std::string>> read_events(const Node& node, const std::vector<CustomEvent>& custom) {
  const auto words = yaml::as_words(node);
  if (!words) return Failure(words.error());
  if (words->empty())
    return node.fail("the list is empty; name an event or a preset, or set collector.counters to false");
  std::vector<std::string> events;
  for (const Node& word : *words) {
    if (std::ranges::count(events, pm4::canonical_name(word.text)) > 0) continue;
    auto name = resolve_event_name(word.text, custom);
    if (!name) return word.fail(name.error().message);
    events.push_back(std::move(*name));
  }
  return events;
}

Result<std::vector<CustomEvent>> read_custom_events(const Node& node) {
  if (node.kind != Node::Kind::kList) {
    return node.fail(fmt::format("expected a list; write each event on a line of its own, as - {}", kCustomExample));
  }
  if (node.children.size() > kMaxCustomEvents)
    return node.fail(fmt::format("more than {} events; use fewer", kMaxCustomEvents));
  std::vector<CustomEvent> events;
  for (const Node& item : node.children) {
    if (item.kind == Node::Kind::kNull) continue;
    auto event = read_custom_event(item);
    if (!event) return Failure(event.error());
    if (const pm4::Target* target = first_clash(*event, events)) {
      return item.fail(fmt::format("{} is defined twice for {}; remove one, or give each its own targets", event->name,
                                   target->name));
    }
    events.push_back(std::move(*event));
  }
  return events;
}

std::string write_events(const std::vector<std::string>& events) {
  std::vector<std::string> names(events.size());
  std::ranges::transform(events, names.begin(), write_name);
  return write_list(names);
}

std::string write_custom_events(const std::vector<CustomEvent>& custom) {
  std::vector<std::string> items;
  for (const CustomEvent& event : custom) {
    const std::string targets = event.targets.empty() ? "" : ", targets: " + write_list(event.targets);
    items.push_back(
        fmt::format("{{name: {}, block: {}, id: {}{}}}", write_name(event.name), event.block, event.id, targets));
  }
  return write_list(items);
}

}  // namespace wavemeter::config
