#include "exporter/cli/doctor/doctor_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "exporter/cli/common/text_layout.h"
#include "exporter/status/json.h"

namespace wavemeter::cli {
namespace {

using status::json_string;

constexpr size_t kColumns = 80;
constexpr size_t kVerdictColumns = 4;
constexpr size_t kNameColumns = 14;

struct Line {
  const Check* check = nullptr;
  std::vector<std::string> gpus;
};

// Also brings the lines of one check together.
std::vector<Line> merge_equal(const std::vector<Check>& checks) {
  const auto finding = [](const Check& check) {
    return std::tie(check.name, check.verdict, check.detail, check.remedy);
  };
  std::vector<Line> lines;
  for (const Check& check : checks) {
    auto line = std::ranges::find_if(lines, [&](const Line& each) { return finding(*each.check) == finding(check); });
    if (line == lines.end()) {
      const auto kin = std::ranges::find(lines.rbegin(), lines.rend(), check.name,
                                         [](const Line& each) { return each.check->name; });
      line = lines.insert(kin != lines.rend() ? kin.base() : lines.end(), {.check = &check});
    }
    if (!check.gpu.empty()) line->gpus.push_back(check.gpu);
  }
  return lines;
}

std::string format_line(const Line& line, size_t gpu_count, bool colour) {
  constexpr std::array<std::string_view, 4> kStyles = {"32", "2", "33", "1;31"};
  const Check& check = *line.check;
  // A GPU that has gone is not among those counted.
  const bool everywhere = line.gpus.empty() || (line.gpus.size() == gpu_count && check.reason != "gone");
  const std::string lead = fmt::format("{:{}}  {} ", "", kVerdictColumns, fit(check.name, kNameColumns));
  std::string text =
      wrap(lead, everywhere ? check.detail : fmt::format("{}: {}", fmt::join(line.gpus, ", "), check.detail), kColumns);
  text.replace(
      0, kVerdictColumns,
      styled(fit(name_of(check.verdict), kVerdictColumns), kStyles.at(static_cast<size_t>(check.verdict)), colour));
  if (!check.remedy.empty()) text += wrap(std::string(lead.size(), ' '), "Fix: " + check.remedy, kColumns);
  return text;
}

std::string describe(const status::GpuView& gpu) {
  std::string text =
      fmt::format("{} {}, {}", gpu.name(), gpu.model, gpu.target.empty() ? "target unknown" : gpu.target);
  if (gpu.topology) text += fmt::format(", {} CUs", gpu.topology->compute_units);
  if (gpu.cp_firmware != 0) text += fmt::format(", CP firmware {}", gpu.cp_firmware);
  if (!gpu.sensors.performance_level.empty()) text += ", " + gpu.sensors.performance_level;
  return text;
}

std::string json_or_null(const std::string& text) { return text.empty() ? "null" : json_string(text); }

}  // namespace

bool DoctorReport::passed() const { return std::ranges::count(checks, Verdict::kFail, &Check::verdict) == 0; }

std::string format_text(const DoctorReport& report, bool colour) {
  std::string text;
  for (const auto& [name, value] : report.facts) {
    if (!value.empty()) text += wrap(fmt::format("{:10} ", name), value, kColumns);
  }
  for (const status::GpuView& gpu : report.gpus) text += wrap(fmt::format("{:10} ", "gpu"), describe(gpu), kColumns);
  text += '\n';

  std::array<size_t, 4> counts{};
  for (const Line& line : merge_equal(report.checks)) {
    text += format_line(line, report.gpus.size(), colour);
    ++counts.at(static_cast<size_t>(line.check->verdict));
  }
  const auto [ok, skipped, warned, failed] = counts;
  return text + fmt::format("\n{}: {} ok, {} skip, {} warn, {} fail.\n", report.passed() ? "Passed" : "Failed", ok,
                            skipped, warned, failed);
}

std::string format_json(const DoctorReport& report) {
  std::string text = fmt::format("{{\n  \"passed\": {},\n", report.passed());
  for (const auto& [name, value] : report.facts) text += fmt::format("  \"{}\": {},\n", name, json_or_null(value));
  std::vector<std::string> gpus;
  gpus.reserve(report.gpus.size());
  for (const status::GpuView& gpu : report.gpus) {
    gpus.push_back(fmt::format(
        "\n    {{\"gpu\": {}, \"model\": {}, \"target\": {}, \"cp_firmware\": {}, \"performance_level\": {}}}",
        json_string(gpu.name()), json_string(gpu.model), json_or_null(gpu.target), gpu.cp_firmware,
        json_or_null(gpu.sensors.performance_level)));
  }
  std::vector<std::string> checks;
  checks.reserve(report.checks.size());
  for (const Check& check : report.checks) {
    checks.push_back(fmt::format(
        "\n    {{\"check\": {}, \"gpu\": {}, \"verdict\": \"{}\", \"reason\": {}, \"detail\": {}, \"remedy\": {}}}",
        json_string(check.name), json_or_null(check.gpu), name_of(check.verdict), json_string(check.reason),
        json_string(check.detail), json_or_null(check.remedy)));
  }
  return text + fmt::format("  \"gpus\": [{}\n  ],\n  \"checks\": [{}\n  ]\n}}\n", fmt::join(gpus, ","),
                            fmt::join(checks, ","));
}

}  // namespace wavemeter::cli
