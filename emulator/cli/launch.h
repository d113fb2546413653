#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/node/hardware.h"

// Running programs on a node.
namespace emu {

using Variables = std::map<std::string, std::string>;

// The prefix that --rocr means, or the first that is installed and may know those boards. Empty for the system's ROCr.
std::string choose_rocr(const std::string& option, const std::vector<Slotted>& boards);

// What a program on that node needs, given this process's own variables.
Variables node_variables(const std::string& state_dir, const std::string& rocr);

struct Program {
  std::vector<std::string> words;
  Variables variables;  // on top of this process's
};

Program command_program(const std::string& state_dir, const std::string& rocr, std::vector<std::string> words);
Program tenant_program(const std::string& state_dir, const std::string& rocr, const std::string& tenant_id);

// A program that cannot be run ends with status 127.
[[noreturn]] void become(const Program& program);
// The child gets `orphan_signal` if this thread ends first.
int spawn(const Program& program, int orphan_signal, bool own_process_group);

}  // namespace emu
