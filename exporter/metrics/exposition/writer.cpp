#include "exporter/metrics/exposition/writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace wavemeter::exposition {
namespace {

constexpr size_t kLongestValue = 32;
constexpr size_t kPieceBytes = size_t{128} * 1024;

std::string with_event(std::string_view pattern, std::string_view event) {
  std::string text(pattern);
  if (const size_t at = text.find(kEventPlaceholder); at != std::string::npos) {
    text.replace(at, kEventPlaceholder.size(), event);
  }
  return text;
}

}  // namespace

Writer::Writer(Format format, Sink sink) : format_(format), pieces_(kPieceBytes, std::move(sink)) {}

Writer::Writer(Format format, std::string& out) : Writer(format, [&out](std::string_view piece) { out += piece; }) {
  out.clear();
}

void Writer::begin(const Family& family) {
  family_ = family;
  name_ = family.name;
  event_.clear();
  header_due_ = true;
}

void Writer::begin_event(std::string_view event) {
  name_ = with_event(family_.name, event);
  event_ = event;
  header_due_ = true;
}

void Writer::finish() {
  if (format_ == Format::kOpenMetrics) append({"# EOF\n"});
  pieces_.flush();
}

template <typename Number>
void Writer::write_number(Number value, Fragments labels) {
  char* const cursor = open_line(labels);
  close_line(std::to_chars(cursor, cursor + kLongestValue, value).ptr);
}

void Writer::write(uint64_t value, Fragments labels) { write_number(value, labels); }

void Writer::write(int64_t value, Fragments labels) {
  if (value >= 0 || family_.type != Type::kCounter) write_number(value, labels);
}

void Writer::write(double value, Fragments labels) {
  if (family_.type == Type::kCounter && (std::isnan(value) || value < 0)) return;
  if (std::isnan(value)) {
    close_line(put(open_line(labels), "NaN"));
  } else if (std::isinf(value)) {
    close_line(put(open_line(labels), value > 0 ? "+Inf" : "-Inf"));
  } else {
    write_number(value, labels);
  }
}

void Writer::sample_row(std::span<const uint64_t> values, const Labels& shared, const Labels& also_shared,
                        std::span<const Labels> own) {
  if (header_due_ && !values.empty()) write_header();
  line_start_.assign(name_).append("{").append(shared.text()).append(also_shared.text());
  const bool has_shared = line_start_.back() == ',';
  for (size_t index = 0; index < values.size(); ++index) {
    const std::string_view labels = own[index].text();
    char* cursor = pieces_.make_room(line_start_.size() + labels.size() + kLongestValue + sizeof(" \n")).data();
    cursor = put(put(cursor, line_start_), labels) - 1;  // over the last comma, or a brace without labels
    if (has_shared || !labels.empty()) *cursor++ = '}';
    *cursor++ = ' ';
    close_line(fmt::format_to(cursor, FMT_COMPILE("{}"), values[index]));
  }
}

char* Writer::open_line(Fragments labels) {
  if (header_due_) write_header();
  size_t label_bytes = 0;
  for (const std::string_view fragment : labels) label_bytes += fragment.size();
  char* cursor = put(pieces_.make_room(name_.size() + label_bytes + kLongestValue + sizeof("{ \n")).data(), name_);
  if (label_bytes > 0) {
    *cursor++ = '{';
    for (const std::string_view fragment : labels) cursor = put(cursor, fragment);
    cursor[-1] = '}';  // over the last comma
  }
  *cursor++ = ' ';
  return cursor;
}

void Writer::close_line(char* end) {
  *end++ = '\n';
  pieces_.fill_to(end);
  ++samples_;
}

void Writer::write_header() {
  header_due_ = false;
  const bool open_metrics = format_ == Format::kOpenMetrics;
  std::string_view name = name_;
  if (open_metrics) name.remove_suffix(suffix_of(family_.type).size());
  // The older format has no info type, and takes a quote in a help text as it is.
  const Type type = !open_metrics && family_.type == Type::kInfo ? Type::kGauge : family_.type;
  const std::string help = escaped(with_event(family_.help, event_), /*escape_quotes=*/open_metrics);

  append({"# HELP ", name, " ", help, "\n# TYPE ", name, " ", name_of(type), "\n"});
  if (open_metrics && !family_.unit.empty()) append({"# UNIT ", name, " ", family_.unit, "\n"});
}

void Writer::append(Fragments fragments) {
  for (const std::string_view text : fragments) pieces_.fill_to(put(pieces_.make_room(text.size()).data(), text));
}

}  // namespace wavemeter::exposition
