#pragma once

#include <cstdint>
#include <string>

namespace emu {

// Makes this process the node's tenant with that id. Throws if it cannot be, or if the node goes away.
void run_workload(const std::string& state_dir, uint32_t tenant);

}  // namespace emu
