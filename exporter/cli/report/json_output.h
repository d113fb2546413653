#pragma once

#include <functional>
#include <string>

#include "exporter/cli/report/profile.h"

namespace wavemeter::recording {

// An object a line for each kernel.
std::string as_json(const Profile& profile, const std::string& path);

// The Trace Event Format, piece by piece. `profile` is that of `reader`.
Result<> write_timeline(const Reader& reader, const Profile& profile,
                        const std::function<Result<>(std::string_view)>& write);

}  // namespace wavemeter::recording
