#pragma once

#include "config/load.h"

namespace wavemeter::daemon {

// Runs until SIGTERM or SIGINT. Call it before there is a second thread.
Result<> serve(const config::Sources& sources);

}  // namespace wavemeter::daemon
