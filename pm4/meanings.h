#pragma once

#include <string_view>

namespace wavemeter::pm4 {

// One line on what an event counts, by its canonical name. Empty for an event that no preset uses.
std::string_view meaning_of(std::string_view event);

// Such as cycles, waves or requests; "events" where nothing more is known.
std::string_view unit_of(std::string_view event);

}  // namespace wavemeter::pm4
