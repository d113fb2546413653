#pragma once

#include "emulator/wire/connection.h"
#include "emulator/wire/messages.h"

// This process's connection to the node. Its end tells the node that the process is gone.
namespace emu::preload {

// Empty outside an emulated node, where the library does nothing.
const std::string& state_dir();
bool is_tenant();

wire::Message call_node(const wire::Message& request);
wire::Welcome welcome();

}  // namespace emu::preload
