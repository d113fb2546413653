#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "exporter/status/view.h"

// All output is ASCII, so that no name can carry a control code to a terminal. Bad UTF-8 becomes U+FFFD.
namespace wavemeter::status {

std::string format_json(const NodeView& view);
Result<NodeView> parse_json(std::string_view text);
// With its quotes.
std::string json_string(std::string_view bytes);

}  // namespace wavemeter::status
