#pragma once

#include <string>
#include <vector>

#include "pm4/location.h"

namespace wavemeter::pm4 {

inline std::vector<std::string> names_of(DimensionSet dimensions) {
  std::vector<std::string> names;
  for (const Dimension dimension : kDimensions) {
    if (dimensions.contains(dimension)) names.emplace_back(name_of(dimension));
  }
  return names;
}

}  // namespace wavemeter::pm4
