#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "exporter/cli/list/listing.h"
#include "pm4/dimension_names.h"
#include "pm4/meanings.h"
#include "pm4/presets.h"
#include "pm4/program.h"

namespace wavemeter::cli {
namespace {

using Row = std::vector<std::string>;

constexpr size_t kWidth = 100;

std::string align(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string wrap_names(const std::vector<pm4::Event>& events) {
  std::string text;
  std::string line = "   ";
  for (const pm4::Event& event : events) {
    if (line.size() + event.name.size() >= kWidth) text += std::exchange(line, "   ") + "\n";
    line += " " + event.name;
  }
  return text + line + "\n";
}

std::string dimensions_text(const pm4::Target& target, std::string_view block) {
  const auto names = names_of(pm4::dimensions_of(target, *pm4::find_block(target, block)));
  return names.empty() ? "-" : fmt::format("{}", fmt::join(names, ","));
}

std::string events_text(const Listing& listing, const pm4::Target& target) {
  auto events = listing.events_of(target);
  if (events.empty()) return fmt::format("No event of {} matches.\n\n", target.name);
  std::ranges::stable_partition(events, [](const pm4::Event& event) { return !pm4::meaning_of(event.name).empty(); });
  std::vector<Row> rows = {{"EVENT", "BLOCK", "DIMENSIONS", "UNIT", "ID", "SOURCE", "MEANING"}};
  for (const pm4::Event& event : events) {
    std::string meaning(pm4::meaning_of(event.name));
    if (const std::string amd = pm4::amd_name(target, event); to_lower(amd) != event.name) meaning += " (" + amd + ")";
    rows.push_back({event.name, event.block, dimensions_text(target, event.block),
                    std::string(pm4::unit_of(event.name)), std::to_string(event.id), event.source, meaning});
  }
  return fmt::format("Events of {} (such as {}):\n{}\n", target.name, target.board.name, align(rows));
}

std::string presets_text(const pm4::Target& target) {
  std::string text = fmt::format("Presets on {}:\n", target.name);
  for (const pm4::Preset& preset : pm4::presets()) {
    const auto events = pm4::events_of(target, preset);
    if (events.empty()) continue;
    const size_t passes = pm4::plan_passes(target, events).size();
    text += fmt::format("  {}: {}{}\n{}", preset.name, preset.purpose,
                        passes == 1 ? "" : fmt::format(" ({} passes)", passes), wrap_names(events));
  }
  return text + "\n";
}

std::string gpus_text(const devices::Discovery& node) {
  const std::string status =
      node.status.detail.empty()
          ? ""
          : fmt::format("  Note: {}.\n  {}.\n", printable(node.status.detail), node.status.remedy);
  if (node.devices.empty()) return "GPUs on this node: none\n" + status;
  const auto number = [](const std::optional<uint32_t>& value) { return value ? std::to_string(*value) : "-"; };
  std::vector<Row> rows = {{"GPU", "PARTITION", "TARGET", "CUS", "RENDER", "MODEL", "COUNTERS"}};
  for (const Device& device : node.devices) {
    const std::string why_not = why_no_counters(device);
    rows.push_back({printable(device.gpu), number(device.partition), device.target.empty() ? "-" : device.target,
                    device.compute ? std::to_string(device.compute->compute_units) : "-", number(device.render_minor),
                    printable(device.model), why_not.empty() ? "supported" : "no: " + why_not});
  }
  return "GPUs on this node:\n" + align(rows) + status;
}

}  // namespace

// The shortest parts come last, where a terminal still shows them.
std::string to_text(const Listing& listing) {
  std::string text;
  for (const pm4::Target* target : listing.targets) text += events_text(listing, *target);
  text += "Sources: sdk and sdk-2026 are AMD's rocprofiler-sdk; enum is a Linux header only, so unconfirmed.\n\n";
  if (listing.patterns.empty()) {
    for (const pm4::Target* target : listing.targets) text += presets_text(*target);
  }
  return text + gpus_text(listing.node);
}

}  // namespace wavemeter::cli
