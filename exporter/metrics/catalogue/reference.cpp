#include <fmt/core.h>

#include "base/text.h"
#include "exporter/metrics/catalogue/catalogue.h"

namespace wavemeter::catalogue {
namespace {

constexpr std::string_view kPreface = R"(# Metrics

<!-- Generated from exporter/metrics/catalogue/ by scripts/generate-metrics-doc. -->

What was not measured has no series. Units are base units, and ratios of counters are left to recording rules.
`<event>` stands for each counted event, such as `sq_waves`. Three words in the tables stand for sets of labels:

| Set | Labels |
|---|---|
| *device* | `gpu`, the PCI address of the physical GPU, and `partition` on a partitioned one |
| *dimensions* | Those of `xcc`, `se`, `sa`, `wgp`, `cu` and `channel` that the event's block has and the configuration keeps; the series is summed over the rest. `se` counts within its XCC, `sa` within its SE, `wgp` within its SA, and `cu` within its WGP (on GFX9, its SE). `channel` is an instance of a cache |
| *workload* | `kind`: `pod`, `container`, `slurm`, `service`, `process`, `overflow` or `unattributed`. A pod has `namespace`, `pod`, `pod_uid` and `container`; a Slurm job has `job_id`; a container, service or process has `name` |
)";

constexpr std::string_view kDmePreface = R"(
## AMD's exporter

Served at `/metrics/dme` with `--collector.dme`. All are gauges. [The guide](from-amd-exporter.md) has their labels.

| Families | Meaning |
|---|---|
)";

std::string label_list(std::string_view labels) {
  std::string list;
  for (const std::string_view label : split(labels, ' ')) {
    const bool is_set = label == "device" || label == "dimensions" || label == "workload";
    list += fmt::format("{0}{1}{2}{1}", list.empty() ? "" : ", ", is_set ? '*' : '`', label);
  }
  return list;
}

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) {
    if (letter == '|' || letter == '<' || letter == '*') cell += '\\';
    cell += letter == '\n' ? ' ' : letter;
  }
  return cell;
}

std::string heading(std::string_view title, std::string_view introduction) {
  return fmt::format("\n## {}\n\n{}{}| Family | Type | Labels | Meaning |\n|---|---|---|---|\n", title,
                     trim(introduction), introduction.empty() ? "" : "\n\n");
}

std::string row(const exposition::Family& family) {
  return fmt::format("| `{}` | {} | {} | {} |\n", family.name, name_of(family.type), label_list(family.labels),
                     table_cell(family.help));
}

std::string chapter(const Section& section) {
  std::string text = heading(section.title, section.introduction);
  for (const Metric& metric : section.metrics) text += row(metric.family);
  return text;
}

}  // namespace

std::string reference() {
  std::string text(kPreface);
  for (const Section& section : sections()) text += chapter(section);
  text += heading("The exporter's process and server", "");
  for (const exposition::Family* family : OwnMetrics::families()) text += row(*family);
  text += chapter(kepler_families());
  text += kDmePreface;
  std::string_view meaning;
  for (const exposition::Family& family : dme_families()) {
    if (family.help == meaning) {
      text.insert(text.rfind("` | ") + 1, fmt::format(", `{}`", family.name));
      continue;
    }
    meaning = family.help;
    text += fmt::format("| `{}` | {} |\n", family.name, table_cell(meaning));
  }
  return text;
}

}  // namespace wavemeter::catalogue
