#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// How to start a program that loads ROCr.
namespace wavemeter::counters {

// The path of one of our programs: beside the running one, or in ../libexec/wavemeter.
Result<std::string> find_helper_program(std::string_view name);

// The directory that holds the ROCr to use: below `rocr_path`, else below /opt/rocm. Empty for the system's.
Result<std::string> find_rocr_directory(const std::string& rocr_path);

// This process's variables as NAME=VALUE, changed so that a child loads ROCr and its libraries from `rocr_directory`,
// sees every GPU, and takes as little memory from it as it can.
std::vector<std::string> rocr_environment(const std::string& rocr_directory);

}  // namespace wavemeter::counters
