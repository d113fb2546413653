#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pm4/targets.h"

namespace wavemeter::pm4 {

struct EventRow {
  std::string_view amd_name;
  std::string_view block;
  std::string_view source;
  uint32_t id = 0;
};

// The target's column of its file in data/, block by block.
std::span<const EventRow> event_table(const Target& target);

// The text of that file.
std::string_view event_data(const Generation& generation);

}  // namespace wavemeter::pm4
