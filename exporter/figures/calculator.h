#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "exporter/figures/work.h"

// Evaluates pm4/data/formulas.table. Any thread may call these.
namespace wavemeter::figures {

using Values = std::map<std::string_view, double>;

// Of each formula that has all that it needs.
Values evaluate(const Work& work);

// The events of the best formula for `name` on that target. Empty where it has none.
std::optional<std::set<std::string>> events_of(std::string_view name, std::string_view target);

}  // namespace wavemeter::figures
