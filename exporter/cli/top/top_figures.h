#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exporter/status/view.h"

// The table in which top says how well each workload uses its GPU.
namespace wavemeter::cli {

std::string figures_heading(size_t columns);
std::vector<std::string> figure_lines(const status::GpuView& gpu, std::string_view label, size_t columns);

}  // namespace wavemeter::cli
