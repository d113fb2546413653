#pragma once

#include <string>
#include <vector>

namespace wavemeter::cli {

// What a command that ran has to say.
struct Report {
  std::string output;
  std::vector<std::string> remarks;  // for standard error
  bool failed = false;
};

}  // namespace wavemeter::cli
