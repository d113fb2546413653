#include "exporter/exposition/labels.h"

#include <algorithm>

#include "base/text.h"

namespace wavemeter::exposition {

Labels& Labels::add(std::string_view name, std::string_view value) {
  constexpr size_t kUsualBytes = 64;
  if (text_.empty()) text_.reserve(kUsualBytes);
  text_.append(name).append("=\"");
  append_escaped(text_, value, /*escape_quotes=*/true);
  text_.append("\",");
  return *this;
}

Labels& Labels::add(std::string_view name, int64_t value) { return add(name, std::to_string(value)); }

void append_escaped(std::string& out, std::string_view bytes, bool escape_quotes) {
  const auto is_plain = [](unsigned char byte) { return byte < 0x80 && byte != '\\' && byte != '\n' && byte != '"'; };
  if (std::ranges::all_of(bytes, is_plain)) {
    out += bytes;
    return;
  }
  // One invalid byte would make Prometheus refuse the whole scrape.
  for (const char byte : valid_utf8(bytes)) {
    if (byte == '\\' || byte == '\n' || (byte == '"' && escape_quotes)) out += '\\';
    out += byte == '\n' ? 'n' : byte;
  }
}

}  // namespace wavemeter::exposition
