#pragma once

#include "exporter/cli/settings_flags.h"

namespace wavemeter::cli {

// Adds check-config, list and pm4, which need no daemon. The chosen one runs during parsing and sets `exit_status`.
void add_offline_commands(CLI::App& app, int& exit_status);

}  // namespace wavemeter::cli
