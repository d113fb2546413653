#pragma once

#include "emulator/node/node.h"

// The packets that a process's queues hand to their GPU. A reply's code is an Outcome.
namespace emu {

wire::Message run_commands(Node& node, Process& process, std::string_view request);
wire::Message run_kernels(Node& node, Process& process, std::string_view request);
wire::Message reject_packet(Node& node, Process& process, std::string_view request);

}  // namespace emu
