#pragma once

#include <optional>
#include <span>
#include <string>

#include "exporter/cli/stat/stat_tally.h"

namespace wavemeter::cli {

struct StatFormat {
  bool json = false;
  std::string separator;  // for CSV; empty for a table

  bool is_table() const { return !json && separator.empty(); }
};

// One line for each row, with the fields and keys of perf stat. With -I, each starts with `interval_end`.
std::string format_rows(std::span<const StatRow> rows, const StatFormat& format, std::optional<double> interval_end);

// The same for one device's figures. Without a choice: those that are known.
std::string format_figures(const std::string& gpu, const figures::Assessment& assessment, const figures::Choice& choice,
                           const StatFormat& format, std::optional<double> interval_end);

}  // namespace wavemeter::cli
