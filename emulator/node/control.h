#pragma once

#include "emulator/node/node.h"

namespace emu {

// Carries out a verb of `wavemeter-emu ctl` and returns what to print. Throws if it cannot.
std::string control(Node& node, Lock& lock, const std::vector<std::string>& words);

}  // namespace emu
