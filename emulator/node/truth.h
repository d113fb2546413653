#pragma once

#include "emulator/node/node.h"

namespace emu {

// What has really happened on the node, as JSON.
std::string truth_of(Node& node);

}  // namespace emu
