#pragma once

#include "emulator/node/node.h"

// What can be done to a GPU from outside. These throw if it cannot be.
namespace emu {

void reset(Node& node, Card& card);
void set_fault(Node& node, std::string_view name, Device& device, bool active);
void repartition(Node& node, Card& card, bool each_xcc, bool force);

}  // namespace emu
