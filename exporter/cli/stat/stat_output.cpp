#include "exporter/cli/stat/stat_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/status/json.h"

namespace wavemeter::cli {
namespace {

int64_t nanoseconds(const StatRow& row) { return from_seconds(row.seconds).count(); }

std::string absence_of(const StatRow& row) { return fmt::format("<{}>", row.absence); }

std::string json_start(std::string_view gpu, std::optional<double> interval_end) {
  const std::string start = interval_end ? fmt::format(R"({{"interval": {:.9f}, )", *interval_end) : "{";
  return start + fmt::format(R"("gpu": {}, )", status::json_string(gpu));
}

std::string json_line(const StatRow& row, std::optional<double> interval_end) {
  std::string line = json_start(row.gpu, interval_end);
  for (const pm4::Dimension dimension : pm4::kDimensions) {
    if (row.place.has(dimension)) line += fmt::format(R"("{}": {}, )", name_of(dimension), row.place[dimension]);
  }
  if (row.uncertain) line += fmt::format(R"("uncertain": {}, )", *row.uncertain);
  return line +
         fmt::format(R"("counter-value": {}, "unit": "{}", "event": {}, "event-runtime": {}, "pcnt-running": {:.2f}}})",
                     row.value ? std::to_string(*row.value) : status::json_string(absence_of(row)), row.unit,
                     status::json_string(row.label), nanoseconds(row), 100 * row.counted_ratio);
}

std::string csv_field(std::string_view text, std::string_view separator) {
  if (text.find(separator) == std::string_view::npos && text.find('"') == std::string_view::npos) {
    return std::string(text);
  }
  std::string field = "\"";
  for (const char character : text) field.append(character == '"' ? 2 : 1, character);
  return field + '"';
}

std::string csv_of(std::vector<std::string> fields, const StatFormat& format, std::optional<double> interval_end) {
  if (interval_end) fields.insert(fields.begin(), fmt::format("{:.9f}", *interval_end));
  for (std::string& field : fields) field = csv_field(field, format.separator);
  return fmt::format("{}", fmt::join(fields, format.separator));
}

std::string csv_line(const StatRow& row, const StatFormat& format, bool places, std::optional<double> interval_end) {
  std::vector<std::string> fields = {row.gpu};
  if (places) {
    fields.push_back(describe(row.place));
    std::ranges::replace(fields.back(), ',', ' ');
  }
  fields.insert(fields.end(),
                {row.value ? std::to_string(*row.value) : absence_of(row), std::string(row.unit), printable(row.label),
                 std::to_string(nanoseconds(row)), fmt::format("{:.2f}", 100 * row.counted_ratio)});
  return csv_of(std::move(fields), format, interval_end);
}

std::string table_start(std::string_view gpu, std::optional<double> interval_end) {
  return fmt::format("{} {} ", interval_end ? fmt::format("{:9.3f} ", *interval_end) : "", gpu);
}

struct Widths {
  size_t place = 0;
  size_t label = 0;
};

std::string table_line(const StatRow& row, const Widths& widths, std::optional<double> interval_end) {
  std::string line = table_start(row.gpu, interval_end);
  line += fmt::format("{:{}} {:>18}  ", describe(row.place), widths.place,
                      row.value ? with_separators(*row.value) : absence_of(row));
  if (!row.value) return line + printable(row.label);
  line += fmt::format("{:{}}  # {:>5}/s", printable(row.label), widths.label,
                      with_prefix(static_cast<double>(*row.value) / row.seconds));
  if (row.uncertain > 0U) {
    line += fmt::format("  {:.1f}% uncertain",
                        100.0 * static_cast<double>(*row.uncertain) / static_cast<double>(*row.value));
  }
  return row.counted_ratio < 0.995 ? fmt::format("{}  ({:.0f}%)", line, 100 * row.counted_ratio) : line;
}

// A figure or the verdict, for programs.
struct Metric {
  std::string name;
  std::optional<double> value;
  std::string word;  // in place of a value
  std::string unit;
  std::optional<double> of_peak;
  std::string reason;
};

std::string metric_line(const std::string& gpu, const Metric& metric, const StatFormat& format,
                        std::optional<double> interval_end) {
  const std::string word = metric.word.empty() ? "<missing>" : metric.word;
  const std::string number = metric.value ? fmt::format("{:.6g}", *metric.value) : "";
  const std::string of_peak = metric.of_peak ? fmt::format("{:.2f}", 100 * *metric.of_peak) : "";
  if (!format.json) {
    return csv_of({gpu, metric.value ? number : word, metric.unit, metric.name, of_peak, metric.reason}, format,
                  interval_end) +
           '\n';
  }
  std::string line = json_start(gpu, interval_end);
  line += fmt::format(R"("metric": "{}", "metric-value": {}, "metric-unit": "{}")", metric.name,
                      metric.value ? number : status::json_string(word), metric.unit);
  if (metric.of_peak) line += fmt::format(R"(, "pcnt-of-peak": {})", of_peak);
  if (!metric.reason.empty()) line += fmt::format(R"(, "reason": {})", status::json_string(metric.reason));
  return line + "}\n";
}

std::string figure_table(const std::string& start, std::span<const figures::Figure> shown,
                         const std::optional<figures::Verdict>& verdict) {
  std::string text;
  std::map<std::string, std::vector<std::string>> missing;  // titles by reason
  for (const figures::Figure& figure : shown) {
    if (!figure.value) {
      missing[figure.missing].push_back(figure.title);
      continue;
    }
    text += fmt::format("{}{:>12} {:7}  {}", start, figures::format_value(*figure.value), figure.unit, figure.title);
    text += figure.of_peak ? fmt::format("  # {:.1f}% of the peak\n", 100 * *figure.of_peak) : "\n";
  }
  if (verdict && verdict->word.empty()) missing[verdict->reason].emplace_back("Verdict");
  for (const auto& [reason, titles] : missing) {
    text += fmt::format("{}{:>20}  {}: {}\n", start, "<missing>", fmt::join(titles, ", "), reason);
  }
  if (verdict && !verdict->word.empty()) text += fmt::format("{}{:>20}: {}\n", start, verdict->word, verdict->reason);
  return text;
}

}  // namespace

std::string format_figures(const std::string& gpu, const figures::Assessment& assessment, const figures::Choice& choice,
                           const StatFormat& format, std::optional<double> interval_end) {
  std::vector<figures::Figure> shown = assessment.figures;
  std::erase_if(
      shown, [&](const figures::Figure& each) { return choice.empty() ? !each.value : !choice.contains(each.name); });
  const figures::Verdict& verdict = assessment.verdict;
  const bool with_verdict = choice.empty() ? !verdict.word.empty() : choice.contains(figures::kVerdict);
  if (format.is_table()) {
    return figure_table(table_start(gpu, interval_end), shown, with_verdict ? std::optional(verdict) : std::nullopt);
  }
  std::string text;
  for (const figures::Figure& each : shown) {
    text += metric_line(gpu, {each.name, each.value, "", each.unit, each.of_peak, each.missing}, format, interval_end);
  }
  const Metric judged{.name = std::string(figures::kVerdict), .word = verdict.word, .reason = verdict.reason};
  return with_verdict ? text + metric_line(gpu, judged, format, interval_end) : text;
}

std::string format_rows(std::span<const StatRow> rows, const StatFormat& format, std::optional<double> interval_end) {
  Widths widths{.place = 1, .label = 1};
  for (const StatRow& row : rows) {
    widths = {std::max(widths.place, describe(row.place).size()), std::max(widths.label, row.label.size())};
  }
  const bool places = std::ranges::any_of(rows, [](const StatRow& row) { return row.place != pm4::Location(); });
  std::string text;
  for (const StatRow& row : rows) {
    if (format.is_table()) {
      text += table_line(row, widths, interval_end);
    } else {
      text += format.json ? json_line(row, interval_end) : csv_line(row, format, places, interval_end);
    }
    text += '\n';
  }
  return text;
}

}  // namespace wavemeter::cli
