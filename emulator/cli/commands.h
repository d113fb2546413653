#pragma once

#include "emulator/cli/arguments.h"

// Each returns an exit status, or throws.
namespace emu {

inline constexpr int kViolationStatus = 99;
inline constexpr int kFailureStatus = 125;

int run_node(Arguments& arguments);
int join_node(Arguments& arguments);
int join_as_tenant(Arguments& arguments);
int control_node(Arguments& arguments);

}  // namespace emu
