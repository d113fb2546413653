#pragma once

#include <vector>

#include "base/result.h"

namespace wavemeter {

// Drops every capability but these CAP_* numbers for good, also for the programs that this one starts. Where
// CAP_PERFMON or CAP_BPF is wanted but not held, CAP_SYS_ADMIN stays in its place.
// Capabilities belong to threads, so call this before there is a second one.
Result<> keep_only_capabilities(std::vector<int> wanted);

}  // namespace wavemeter
