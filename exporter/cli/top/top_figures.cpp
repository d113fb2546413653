#include "exporter/cli/top/top_figures.h"

#include <array>

#include "exporter/cli/common/text_layout.h"

namespace wavemeter::cli {
namespace {

constexpr size_t kFixedColumns = 57;

using Cells = std::array<std::string, 7>;

std::string line(std::string_view gpu, std::string_view who, const Cells& cells, size_t columns) {
  return fmt::format("{:4} {} {:>7} {:>9} {:>4} {:>4} {:>4} {:>4} {}", gpu, fit(who, columns - kFixedColumns), cells[0],
                     cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]);
}

std::string value_of(const figures::Figure* figure) {
  if (figure == nullptr || !figure->value) return "-";
  if (figure->unit == "%") return fmt::format("{:.0f}%", *figure->value);
  return (figure->name.ends_with("_at_most") ? "<=" : "") + fmt::format("{:.1f}", *figure->value);
}

std::string share_of_peak(const figures::Figure* figure) {
  return figure != nullptr && figure->of_peak ? fmt::format("{:.0f}%", 100 * *figure->of_peak) : "-";
}

}  // namespace

std::string figures_heading(size_t columns) {
  return line("GPU", "WORKLOAD", {"TFLOP/s", "READ GB/s", "PEAK", "VALU", "OCC", "L2", "VERDICT"}, columns);
}

std::vector<std::string> figure_lines(const status::GpuView& gpu, std::string_view label, size_t columns) {
  std::vector<std::string> lines;
  for (const status::WorkloadView& workload : gpu.workloads) {
    if (!workload.assessment) continue;
    const figures::Assessment& all = *workload.assessment;
    const auto value = [&](std::string_view name) { return value_of(all.find(name)); };
    lines.push_back(line(label, workload.name,
                         {value("flops"), value("mem_read"), share_of_peak(all.find("mem_read")), value("vector_use"),
                          value("occupancy"), value("l2_hit"), all.verdict.word.empty() ? "-" : all.verdict.word},
                         columns));
  }
  return lines;
}

}  // namespace wavemeter::cli
