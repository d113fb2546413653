#pragma once

#include <initializer_list>
#include <string_view>

#include "config/load.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's own name
class App;
}

namespace wavemeter::cli {

// Adds the flags of `serve`. Parsing stores them in `sources`, which also gets this process's variables.
void add_settings_flags(CLI::App& command, config::Sources& sources);

// The same for some flags only, such as {"config.file", "path.control-socket"}.
void add_settings_flags(CLI::App& command, config::Sources& sources, std::initializer_list<std::string_view> names);

}  // namespace wavemeter::cli
