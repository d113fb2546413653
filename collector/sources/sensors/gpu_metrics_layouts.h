#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "collector/sources/sensors/gpu_metrics.h"

namespace wavemeter::sensors {

// `count` little-endian integers, one after the other.
struct Slot {
  Field field{};
  uint16_t offset = 0;
  uint8_t width = 2;
  uint16_t count = 1;
  uint16_t first_index = 0;
};

// Empty for a revision that has no fixed layout here.
std::span<const Slot> fixed_layout(uint8_t format, uint8_t content);

// Revision 1.9 tags each field with an id.
std::optional<Field> field_of_attribute(uint32_t id);

}  // namespace wavemeter::sensors
