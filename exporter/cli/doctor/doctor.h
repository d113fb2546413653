#pragma once

#include <string>

#include "base/result.h"
#include "config/settings.h"

namespace wavemeter::cli {

struct DoctorOptions {
  std::string gpu;
  bool json = false;
  bool self_test = false;
};

// Returns the exit status: 1 if a check failed.
Result<int> run_doctor(const DoctorOptions& options, const config::Settings& settings);

}  // namespace wavemeter::cli
