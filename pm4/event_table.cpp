#include "pm4/event_table.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

EventRow parse_row(std::string_view name, std::string_view block, std::string_view marked_id) {
  std::string_view source = "sdk";
  if (marked_id.ends_with('*') || marked_id.ends_with('?')) {
    source = marked_id.ends_with('*') ? "sdk-2026" : "enum";
    marked_id.remove_suffix(1);
  }
  return {name, block, source, parse_integer<uint32_t>(marked_id).value()};
}

std::vector<EventRow> parse_column(const Target& target) {
  std::vector<EventRow> rows;
  std::string_view block;
  size_t column = 0;
  for (const std::string_view line : split(event_data(target.generation), '\n')) {
    const auto words = split(line, ' ');
    if (words[0] == "#") continue;
    if (words[0] == "targets") {
      column = static_cast<size_t>(std::ranges::find(words, target.event_column) - words.begin());
    } else if (words[0] == "block") {
      block = words[1];
    } else if (words.at(column) != "-") {
      rows.push_back(parse_row(words[0], block, words[column]));
    }
  }
  rows.shrink_to_fit();
  return rows;
}

}  // namespace

std::span<const EventRow> event_table(const Target& target) {
  // Each is parsed when first asked for, since most nodes have one target.
  static std::mutex mutex;
  static std::map<std::string_view, std::vector<EventRow>> tables;
  const std::scoped_lock lock(mutex);
  const auto [table, is_new] = tables.try_emplace(target.name);
  if (is_new) table->second = parse_column(target);
  return table->second;
}

}  // namespace wavemeter::pm4
