#pragma once

#include <string_view>
#include <vector>

#include "pm4/targets.h"

namespace wavemeter::pm4 {

// A row of data/formulas.table, which describes the notation.
struct Formula {
  std::string_view name;
  std::string_view expression;
};

// In the order of the table.
std::vector<Formula> formulas_of(const Target& target);

std::string_view formula_data();

}  // namespace wavemeter::pm4
