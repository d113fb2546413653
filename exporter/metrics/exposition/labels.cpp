#include "exporter/metrics/exposition/labels.h"

#include <cstring>

#include "base/text.h"

namespace wavemeter::exposition {
namespace {

bool is_plain(std::string_view bytes) {
  return std::ranges::all_of(
      bytes, [](unsigned char byte) { return byte < 0x80 && byte != '\\' && byte != '\n' && byte != '"'; });
}

}  // namespace

Labels& Labels::add(std::string_view name, std::string_view value) {
  return is_plain(value) ? add_plain(name, value) : add_plain(name, escaped(value, /*escape_quotes=*/true));
}

Labels& Labels::add(std::string_view name, int64_t value) {
  const fmt::format_int digits(value);
  return add_plain(name, {digits.data(), digits.size()});
}

Labels& Labels::add_plain(std::string_view name, std::string_view value) {
  const size_t before = text_.size();
  text_.resize(before + name.size() + value.size() + std::strlen(R"(="",)"));
  put(put(put(put(text_.data() + before, name), "=\""), value), "\",");
  return *this;
}

std::string escaped(std::string_view bytes, bool escape_quotes) {
  if (is_plain(bytes)) return std::string(bytes);
  std::string text;
  // One invalid byte would make Prometheus refuse the whole scrape.
  for (const char byte : valid_utf8(bytes)) {
    if (byte == '\\' || byte == '\n' || (byte == '"' && escape_quotes)) text += '\\';
    text += byte == '\n' ? 'n' : byte;
  }
  return text;
}

}  // namespace wavemeter::exposition
