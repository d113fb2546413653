#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "exporter/cli/common/subject.h"
#include "exporter/cli/recording/file.h"

namespace wavemeter::cli {

struct RecordOptions {
  SubjectOptions subject;
  std::vector<std::string> events;
  std::string gpu;
  std::string output = recording::kDefaultPath;
};

// Returns the command's exit status.
Result<int> run_record(const RecordOptions& options, const config::Settings& settings);

}  // namespace wavemeter::cli
