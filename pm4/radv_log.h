#pragma once

#include <string_view>

#include "pm4/dump.h"

// What Mesa prints under RADV_DEBUG=dumpibs: each dword at the start of a line, then Mesa's reading of it.
namespace wavemeter::pm4 {

bool is_radv_log(std::string_view text);

// Each packet is a section of its own, so that in an excerpt a packet with lines missing does not swallow the next.
void read_radv_log(std::string_view text, const SectionHandler& handle);

}  // namespace wavemeter::pm4
