#pragma once

#include <string>
#include <utility>
#include <vector>

#include "exporter/cli/doctor/check.h"
#include "exporter/status/view.h"

namespace wavemeter::cli {

struct DoctorReport {
  std::vector<std::pair<std::string, std::string>> facts;  // versions and the like, in order
  std::vector<status::GpuView> gpus;
  std::vector<Check> checks;

  bool passed() const;
};

// At most 80 columns. GPUs with the same finding share a line.
std::string format_text(const DoctorReport& report, bool colour);
std::string format_json(const DoctorReport& report);

}  // namespace wavemeter::cli
