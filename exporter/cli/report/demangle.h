#pragma once

#include <string>
#include <vector>

namespace wavemeter::recording {

// In a child process, since a short hostile name can take exponential time and memory. Those that cannot be demangled
// stay as they are. The caller must have no other thread.
void demangle(const std::vector<std::string*>& names);

}  // namespace wavemeter::recording
