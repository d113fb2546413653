#include "exporter/cli/stat/stat_output.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/status/json.h"

namespace wavemeter::cli {
namespace {

int64_t nanoseconds(const StatRow& row) { return from_seconds(row.seconds).count(); }

std::string absence_of(const StatRow& row) { return fmt::format("<{}>", row.absence); }

std::string json_line(const StatRow& row, std::optional<double> interval_end) {
  std::string line = interval_end ? fmt::format(R"({{"interval": {:.9f}, )", *interval_end) : "{";
  line += fmt::format(R"("gpu": {}, )", status::json_string(row.gpu));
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

std::string csv_line(const StatRow& row, const StatFormat& format, bool places, std::optional<double> interval_end) {
  std::vector<std::string> fields;
  if (interval_end) fields.push_back(fmt::format("{:.9f}", *interval_end));
  fields.push_back(row.gpu);
  if (places) {
    fields.push_back(describe(row.place));
    std::ranges::replace(fields.back(), ',', ' ');
  }
  fields.insert(fields.end(),
                {row.value ? std::to_string(*row.value) : absence_of(row), std::string(row.unit), printable(row.label),
                 std::to_string(nanoseconds(row)), fmt::format("{:.2f}", 100 * row.counted_ratio)});
  for (std::string& field : fields) field = csv_field(field, format.separator);
  return fmt::format("{}", fmt::join(fields, format.separator));
}

struct Widths {
  size_t place = 0;
  size_t label = 0;
};

std::string table_line(const StatRow& row, const Widths& widths, std::optional<double> interval_end) {
  std::string line = interval_end ? fmt::format("{:9.3f} ", *interval_end) : "";
  line += fmt::format(" {} {:{}} {:>18}  ", row.gpu, describe(row.place), widths.place,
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

}  // namespace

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
