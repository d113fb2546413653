#pragma once

#include "emulator/node/node.h"

namespace emu {

// Answers one connection until it ends. Each has a thread, so that a client that is stopped holds up no other.
void serve_connection(Node& node, wire::Connection connection);

}  // namespace emu
