#pragma once

#include <functional>
#include <string_view>

namespace wavemeter::exposition {

// Takes a stream piece by piece. A piece is never empty, and lasts only for the call.
using Sink = std::function<void(std::string_view piece)>;

}  // namespace wavemeter::exposition
