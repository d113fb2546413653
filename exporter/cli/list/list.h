#pragma once

#include <string>
#include <vector>

#include "config/load.h"
#include "exporter/cli/common/report.h"

namespace wavemeter::cli {

struct ListRequest {
  std::string target;  // empty: those of this node's GPUs, or all where it has none
  std::vector<std::string> patterns;
  bool json = false;
  config::Sources sources;
};

Result<Report> list(const ListRequest& request);

}  // namespace wavemeter::cli
