#pragma once

#include <map>
#include <string>

#include "config/load.h"
#include "exporter/http/server.h"

namespace wavemeter::daemon {

struct JobsRequest {
  std::map<std::string, std::string> parameters;  // see jobs::parse_query()
  bool json = false;
  bool csv = false;
  config::Sources sources;
};

// `wavemeter jobs`.
Result<> print_jobs(const JobsRequest& request);

// GET /jobs.
Result<http::Lines> serve_jobs(const config::Settings& settings, const std::map<std::string, std::string>& parameters);

}  // namespace wavemeter::daemon
