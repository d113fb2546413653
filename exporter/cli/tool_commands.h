#pragma once

#include "exporter/cli/settings_flags.h"

namespace wavemeter::cli {

// Adds dump, stat, top and doctor. The chosen one runs during parsing and sets `exit_status`. No thread may be running
// yet.
void add_tool_commands(CLI::App& app, int& exit_status);

}  // namespace wavemeter::cli
