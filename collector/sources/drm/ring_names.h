#pragma once

#include <string_view>

namespace wavemeter::activity {

// Whether the amdgpu ring whose name begins so may run shaders. Four letters are enough; an unknown ring may.
bool ring_runs_shaders(std::string_view name);

}  // namespace wavemeter::activity
