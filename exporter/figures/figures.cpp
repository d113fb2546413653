#include "exporter/figures/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "config/suggestions.h"

namespace wavemeter::figures {
namespace {

struct Kind {
  std::string_view name;
  std::string_view group;
  std::string_view title;
  std::string_view unit;
  double scale = 1;
};

constexpr std::string_view kEnergy = "energy";
constexpr std::string_view kReads = "mem_read";
constexpr std::string_view kMostReads = "mem_read_at_most";

constexpr std::array kKinds = {
    Kind{"flops", "flops", "All precisions", "TFLOP/s", 1e-12},
    Kind{"flops_f64", "flops", "FP64", "TFLOP/s", 1e-12},
    Kind{"flops_f32", "flops", "FP32", "TFLOP/s", 1e-12},
    Kind{"flops_f16", "flops", "FP16", "TFLOP/s", 1e-12},
    Kind{"flops_bf16", "flops", "BF16", "TFLOP/s", 1e-12},
    Kind{"flops_f8", "flops", "FP8", "TFLOP/s", 1e-12},
    Kind{"ops_i8", "flops", "INT8", "TOP/s", 1e-12},
    Kind{"vector_use", "compute", "Vector units", "%", 100},
    Kind{"matrix_use", "compute", "Matrix units", "%", 100},
    Kind{kReads, "memory", "Memory reads", "GB/s", 1e-9},
    Kind{"mem_write", "memory", "Memory writes", "GB/s", 1e-9},
    Kind{"flops_per_byte", "all", "Intensity", "FLOP/B"},
    Kind{"occupancy", "occupancy", "Occupancy", "%", 100},
    Kind{"l2_hit", "cache", "L2 hit rate", "%", 100},
    Kind{"joules", kEnergy, "Energy", "J"},
    Kind{"watts", kEnergy, "Power", "W"},
};

Figure energy_figure(Figure figure, const Work& work) {
  if (work.watts_include_cpu) figure.title += " with CPU";
  if (!work.watts) figure.missing = "no power was read in this time";
  if (work.watts) figure.value = figure.name == "watts" ? *work.watts : *work.watts * work.seconds;
  return figure;
}

Figure figure_of(const Kind& kind, const Work& work, const Values& values) {
  Figure figure{std::string(kind.name), std::string(kind.title), std::string(kind.unit)};
  if (kind.group == kEnergy) return energy_figure(std::move(figure), work);
  auto value = values.find(kind.name);
  if (value == values.end() && kind.name == kReads && values.contains(kMostReads)) {
    value = values.find(kMostReads);
    figure.name = kMostReads;
    figure.title += " at most";
  }
  if (value == values.end()) {
    figure.missing = why_missing(kind.name, work);
    return figure;
  }
  figure.value = value->second * kind.scale;
  if (const auto peak = values.find(fmt::format("peak_{}", kind.name)); peak != values.end()) {
    figure.of_peak = value->second / peak->second;
  }
  return figure;
}

std::string group_names() {
  std::vector<std::string> groups;
  for (const Kind& kind : kKinds) {
    if (kind.group != "all" && std::ranges::count(groups, kind.group) == 0) groups.emplace_back(kind.group);
  }
  groups.insert(groups.end(), {std::string(kVerdict), "all"});
  return config::list_words(groups, "and");
}

}  // namespace

const Figure* Assessment::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      figures, [&](const Figure& each) { return each.name == name || (name == kReads && each.name == kMostReads); });
  return found != figures.end() ? &*found : nullptr;
}

Assessment assess(const Work& work) {
  const Values values = evaluate(work);
  Assessment assessment{.verdict = judge(work, values)};
  for (const Kind& kind : kKinds) assessment.figures.push_back(figure_of(kind, work, values));
  return assessment;
}

Values shown_values(const Work& work) {
  Values values = evaluate(work);
  const bool has_reads = values.contains(kReads);
  std::erase_if(values, [&](const auto& value) {
    return value.first == kMostReads ? has_reads : std::ranges::count(kKinds, value.first, &Kind::name) == 0;
  });
  return values;
}

Result<Choice> choose(std::span<const std::string> words) {
  Choice choice;
  for (const std::string& typed : words) {
    const std::string word = to_lower(trim(typed));
    bool known = word == kVerdict || word == "all";
    if (known) choice.emplace(kVerdict);
    for (const Kind& kind : kKinds) {
      if (word != "all" && word != kind.group && word != kind.name) continue;
      choice.emplace(kind.name);
      known = true;
    }
    if (!known) return fail("\"{}\" is no group of figures; they are {}", printable(typed), group_names());
  }
  if (choice.contains(kReads)) choice.emplace(kMostReads);
  return choice;
}

bool needs_energy(const Choice& choice) {
  return std::ranges::any_of(kKinds,
                             [&](const Kind& kind) { return kind.group == kEnergy && choice.contains(kind.name); });
}

std::set<std::string> events_for(const Choice& choice, std::string_view target) {
  std::vector<std::string_view> names(choice.begin(), choice.end());
  if (choice.contains(kVerdict)) names.insert(names.end(), {kComputeRoof, kMemoryRoof});
  std::set<std::string> events;
  for (const std::string_view name : names) events.merge(events_of(name, target).value_or(std::set<std::string>()));
  return events;
}

std::string format_value(double value) {
  if (value == 0 || value >= 99.95) return fmt::format("{:.0f}", value);
  return value >= 0.001 ? fmt::format("{:#.3g}", value) : "<0.001";
}

std::string describe(const Figure& figure) {
  const std::string text = fmt::format("{} {}{}{}", figure.title, format_value(figure.value.value_or(0)),
                                       figure.unit == "%" ? "" : " ", figure.unit);
  return figure.of_peak ? fmt::format("{} ({:.0f}% of the peak)", text, 100 * *figure.of_peak) : text;
}

}  // namespace wavemeter::figures
