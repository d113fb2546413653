#include "exporter/cli/report/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "exporter/cli/common/text_layout.h"

namespace wavemeter::recording {
namespace {

// Before the kernel's name, which is never cut.
constexpr size_t kMostColumns = 76;
constexpr size_t kNoteColumns = 100;
constexpr const char* kMissing = "-";

// A heading, and then a cell for each kernel.
using Column = std::vector<std::string>;
// Columns that stay in one table.
using Group = std::vector<Column>;

struct Measure {
  std::string name;
  std::function<std::optional<Estimate>(const KernelUse&)> of;
  std::string (*format)(double);
};

std::string whole(double value) {
  return value < 1e15 ? cli::with_separators(std::llround(value)) : fmt::format("{:.3g}", value);
}
std::string thousandths(double value) { return fmt::format("{:.3f}", value); }
std::string tenths(double value) { return fmt::format("{:.1f}", value); }

// Time, launches, waves, joules and the events.
std::vector<Measure> measures_of(const Profile& profile) {
  std::vector<Measure> measures = {
      {"SECONDS", [](const KernelUse& use) { return use.seconds; }, thousandths},
      {"LAUNCHES", [](const KernelUse& use) { return Estimate{use.launches}; }, whole},
      {"WAVES", [](const KernelUse& use) { return Estimate{use.waves}; }, whole},
      {"JOULES", [](const KernelUse& use) { return use.joules; }, tenths},
  };
  for (const Profile::Event& event : profile.events) {
    const auto of = [column = event.column](const KernelUse& use) {
      return use.events.contains(column) ? std::optional(use.events.at(column)) : std::nullopt;
    };
    measures.push_back({printable(event.name), of, cli::with_prefix});
  }
  return measures;
}

size_t width_of(const Column& column) { return std::ranges::max(column, {}, &std::string::size).size() + 2; }

// In as many tables as they need.
std::string lay_out(const std::vector<Group>& groups, const Column& kernels) {
  std::string text;
  Column lines(kernels.size());
  const auto end_table = [&] {
    for (size_t row = 0; row < lines.size(); ++row)
      text += fmt::format("{}  {}\n", std::exchange(lines[row], {}), kernels[row]);
    text += "\n";
  };
  for (const Group& group : groups) {
    size_t width = lines[0].size();
    for (const Column& column : group) width += width_of(column);
    if (width > kMostColumns && !lines[0].empty()) end_table();
    for (const Column& column : group) {
      const size_t own = width_of(column);
      for (size_t row = 0; row < lines.size(); ++row) lines[row] += fmt::format("{:>{}}", column[row], own);
    }
  }
  end_table();
  return text;
}

std::string title_of(const Profile& profile, const std::string& path) {
  std::string title = fmt::format("{}: {}, for {:.3f} s", path, profile.catalogue.run.subject, profile.seconds);
  for (const auto& [id, index] : profile.gpus) {
    const Gpu& gpu = profile.catalogue.gpu(id);
    title += fmt::format("{} {} ({})", id == profile.gpus.begin()->first ? " on" : ",", gpu.name, gpu.target);
  }
  return title;
}

std::string notes_of(const Profile& profile, std::string_view lead) {
  std::string text;
  for (const std::string& note : profile.notes) text += cli::wrap(lead, note, kNoteColumns);
  return text;
}

std::string share_of(const std::optional<Estimate>& own, const Estimate& total) {
  if (!own || !(total.value > 0)) return kMissing;
  return fmt::format("{:.1f}% +-{:4.1f}", 100 * own->value / total.value,
                     std::min(100 * own->doubt / total.value, 99.9));
}

std::string change_of(const std::optional<Estimate>& before, const std::optional<Estimate>& after) {
  if (!before || !after || (before->value == 0 && after->value > 0)) return kMissing;
  const double difference = after->value - before->value;
  return fmt::format("{}{:+.1f}%", std::abs(difference) < before->doubt + after->doubt ? "~" : "",
                     difference == 0 ? 0 : 100 * difference / before->value);
}

Group compare(const std::array<Measure, 2>& measures, const std::vector<std::array<const KernelUse*, 2>>& rows) {
  Group group = {{measures[0].name + " A"}, {"B"}, {"CHANGE"}};
  for (const auto& uses : rows) {
    std::array<std::optional<Estimate>, 2> values;
    for (size_t side = 0; side < values.size(); ++side) {
      if (uses[side] != nullptr) values[side] = measures[side].of(*uses[side]);
      group[side].push_back(values[side] ? measures[side].format(values[side]->value) : kMissing);
    }
    group[2].push_back(change_of(values[0], values[1]));
  }
  return group;
}

}  // namespace

std::string as_tables(const Profile& profile, const std::string& path) {
  const std::string title = cli::wrap(" ", title_of(profile, path), kNoteColumns) + "\n";
  if (profile.lines.empty()) return title + notes_of(profile, " ");
  Column kernels = {"KERNEL"};
  for (const Profile::Line& line : profile.lines) kernels.push_back(printable(line.kernel));
  kernels.emplace_back("(all)");
  std::vector<Group> groups;
  for (const Measure& measure : measures_of(profile)) {
    const std::optional<Estimate> total = measure.of(profile.total);
    if (!total) continue;
    Column column = {measure.name};
    for (const Profile::Line& line : profile.lines) {
      const std::optional<Estimate> own = measure.of(line.use);
      column.push_back(own && measure.format == whole ? whole(own->value) : share_of(own, *total));
    }
    column.push_back(measure.format(total->value));
    groups.push_back({std::move(column)});
  }
  return title + lay_out(groups, kernels) + notes_of(profile, " ");
}

std::string side_by_side(const Profile& first, const std::string& first_path, const Profile& second,
                         const std::string& second_path) {
  const std::array profiles = {&first, &second};
  Column kernels = {"KERNEL"};
  std::vector<std::array<const KernelUse*, 2>> rows;
  std::map<std::string_view, size_t> row_of_kernel;
  std::vector<std::array<Measure, 2>> measures;
  for (size_t side = 0; side < profiles.size(); ++side) {
    for (const Profile::Line& line : profiles[side]->lines) {
      const auto [row, is_new] = row_of_kernel.try_emplace(line.kernel, rows.size());
      if (is_new) kernels.push_back(printable(line.kernel));
      (is_new ? rows.emplace_back() : rows[row->second])[side] = &line.use;
    }
    for (const Measure& measure : measures_of(*profiles[side])) {
      const auto known = std::ranges::find(measures, measure.name, [](const auto& pair) { return pair[0].name; });
      const Measure absent{measure.name, [](const KernelUse& /*use*/) { return std::nullopt; }, measure.format};
      (known != measures.end() ? *known : measures.emplace_back(std::array{absent, absent}))[side] = measure;
    }
  }
  kernels.emplace_back("(all)");
  rows.push_back({&first.total, &second.total});

  std::vector<Group> groups;
  for (const auto& pair : measures) {
    if (pair[0].of(first.total) || pair[1].of(second.total)) groups.push_back(compare(pair, rows));
  }
  return cli::wrap(" A is ", title_of(first, first_path), kNoteColumns) +
         cli::wrap(" B is ", title_of(second, second_path), kNoteColumns) + "\n" + lay_out(groups, kernels) +
         " A change with ~ is within the uncertainty.\n" + notes_of(first, " A: ") + notes_of(second, " B: ");
}

}  // namespace wavemeter::recording
