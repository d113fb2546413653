#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "collector/accounting/snapshot.h"

// A carryover as JSON. It lacks the time of the stop.
namespace wavemeter::store {

std::string format_carryover(const accounting::Carryover& carryover);
Result<accounting::Carryover> parse_carryover(std::string_view text);

}  // namespace wavemeter::store
