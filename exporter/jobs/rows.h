#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "collector/store/reader.h"
#include "exporter/figures/calculator.h"

// Job records and their sums, for programs: as JSON and as CSV.
namespace wavemeter::jobs {

struct Field {
  using Events = std::vector<std::pair<std::string, uint64_t>>;
  using Figures = figures::Values;
  struct Label {  // JSON leaves it out where it is empty, as a scrape does
    std::string text;
  };

  std::string_view name;
  std::variant<std::monostate, std::string, Label, bool, uint64_t, double, Events, Figures>
      value;  // the first: not measured
};
using Row = std::vector<Field>;

Row row_of(const std::string& node, const JobRecord& record);
Row row_of(const std::string& node, std::string_view label, const std::string& name, const store::RecordSum& sum);

std::string json_line(const Row& row);
std::string csv_heading(const Row& row);
std::string csv_line(const Row& row);

}  // namespace wavemeter::jobs
