#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "pm4/targets.h"

namespace wavemeter::pm4 {

// One event on one target.
struct Event {
  std::string name;   // canonical and in lower case, such as gl2c_hit
  std::string block;  // such as SQ or TCC
  uint32_t id = 0;
  std::string source;               // of the id: sdk, sdk-2026, enum (unconfirmed) or custom
  uint32_t max_step_per_clock = 1;  // per cell; bounds the time in which a cell can fill
  bool must_move_under_load = false;
  bool operator==(const Event&) const = default;
};

// By its canonical name or by AMD's name on that target, in any letter case.
std::optional<Event> find_event(const Target& target, std::string_view name);

// Block by block.
std::vector<Event> events_of(const Target& target);

// Adds an event or corrects one. Fails where the target lacks the block or the id does not fit its select register.
Result<Event> custom_event(const Target& target, std::string_view name, std::string_view block, uint32_t id);

// In lower case: gl2c_hit for TCC_HIT, and any name that has no other as it is.
std::string canonical_name(std::string_view name);

// What AMD's tools call the event on that target, such as TCC_HIT.
std::string amd_name(const Target& target, const Event& event);

// Every name that find_event accepts on that target, in lower case.
std::vector<std::string> event_names(const Target& target);

}  // namespace wavemeter::pm4
