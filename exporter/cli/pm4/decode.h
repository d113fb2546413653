#pragma once

#include <string>

#include "base/result.h"
#include "exporter/cli/common/report.h"

namespace wavemeter::cli {

struct DecodeRequest {
  std::string file = "-";
  std::string format = "auto";  // or hex, binary or radv
  std::string target;           // may be empty
  bool summary = false;
};

// The listing can be larger than memory, so it goes to standard output as it is made. The report has the rest.
Result<Report> decode(const DecodeRequest& request);

}  // namespace wavemeter::cli
