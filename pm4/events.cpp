#include "pm4/events.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "pm4/event_table.h"
#include "pm4/event_traits.h"

namespace wavemeter::pm4 {
namespace {

struct Alias {
  std::string_view amd;
  std::string_view canonical;
};

constexpr std::array kAliases = {
    Alias{"sq_insts", "sq_instructions"},   Alias{"sq_insts_all", "sq_instructions"},
    Alias{"tcc_hit", "gl2c_hit"},           Alias{"tcc_miss", "gl2c_miss"},
    Alias{"cpc_cpc_stat_busy", "cpc_busy"}, Alias{"cpc_cpc_stat_stall", "cpc_stall"},
    Alias{"ta_ta_busy", "ta_busy"},         Alias{"grbm_gui_active", "grbm_busy"},
};

bool same_letters(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right,
                            [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
}

const EventRow* find_row(const Target& target, std::string_view name) {
  const std::string canonical = canonical_name(name);
  std::vector<std::string_view> spellings = {canonical};
  for (const Alias& alias : kAliases) {
    if (alias.canonical == canonical) spellings.push_back(alias.amd);
  }
  for (const EventRow& row : event_table(target)) {
    for (const std::string_view spelling : spellings) {
      if (same_letters(row.amd_name, spelling)) return &row;
    }
  }
  return nullptr;
}

Event to_event(const Target& target, const EventRow& row) {
  const std::string name = canonical_name(row.amd_name);
  return {.name = name,
          .block = std::string(row.block),
          .id = row.id,
          .source = std::string(row.source),
          .max_step_per_clock = max_step_per_clock(*find_block(target, row.block), name),
          .must_move_under_load = must_move_under_load(name)};
}

// The L2 cache is TCC on GFX9 and GL2C on GFX12, and ids differ between them, so neither stands for the other.
Failure missing_block(const Target& target, std::string_view block) {
  std::string names;
  for (const Block& each : target.blocks) names += fmt::format("{}{}", names.empty() ? "" : ", ", each.name);
  return fail("{} has no block {}; it has {}", target.name, printable(block), names);
}

// A corrected event keeps its own bound. A new name takes that of the listed event with the same id.
uint32_t max_step_of_custom(const Target& target, const Block& block, std::string_view name, uint32_t id) {
  if (const auto known = find_event(target, name); known && known->block == block.name) {
    return known->max_step_per_clock;
  }
  uint32_t step = 0;
  for (const EventRow& row : event_table(target)) {
    if (row.block == block.name && row.id == id) step = std::max(step, to_event(target, row).max_step_per_clock);
  }
  return step > 0 ? step : max_step_of_unknown_event(block);
}

}  // namespace

std::optional<Event> find_event(const Target& target, std::string_view name) {
  const EventRow* row = find_row(target, name);
  if (row == nullptr) return std::nullopt;
  return to_event(target, *row);
}

std::vector<Event> events_of(const Target& target) {
  std::vector<Event> events;
  for (const EventRow& row : event_table(target)) events.push_back(to_event(target, row));
  return events;
}

Result<Event> custom_event(const Target& target, std::string_view name, std::string_view block, uint32_t id) {
  const Block* found = find_block(target, block);
  if (found == nullptr) return missing_block(target, block);
  if (const uint32_t limit = 1U << found->id_bits; id >= limit) {
    return fail("id {} does not fit {} on {}, whose ids run from 0 to {}", id, found->name, target.name, limit - 1);
  }
  const std::string canonical = canonical_name(name);
  return Event{.name = canonical,
               .block = std::string(found->name),
               .id = id,
               .source = "custom",
               .max_step_per_clock = max_step_of_custom(target, *found, canonical, id),
               .must_move_under_load = must_move_under_load(canonical)};
}

std::string canonical_name(std::string_view name) {
  std::string lower = to_lower(name);
  const auto* alias = std::ranges::find(kAliases, lower, &Alias::amd);
  return alias == kAliases.end() ? lower : std::string(alias->canonical);
}

std::string amd_name(const Target& target, const Event& event) {
  if (const EventRow* row = find_row(target, event.name)) return std::string(row->amd_name);
  std::string upper = event.name;
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return upper;
}

std::vector<std::string> event_names(const Target& target) {
  std::vector<std::string> names;
  for (const EventRow& row : event_table(target)) names.push_back(canonical_name(row.amd_name));
  for (const Alias& alias : kAliases) {
    if (find_row(target, alias.canonical) != nullptr) names.emplace_back(alias.amd);
  }
  return names;
}

}  // namespace wavemeter::pm4
