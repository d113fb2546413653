#pragma once

#include <cstdint>
#include <string>

namespace emu::preload {

// The name of the kernel whose descriptor is at that address. Empty if no loaded code object has it.
std::string kernel_name(uint64_t descriptor);

}  // namespace emu::preload
