#include "pm4/dump_text.h"

#include <algorithm>

namespace wavemeter::pm4 {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kEscape = "\x1B[";

void remove_prefix(std::string_view& text, size_t length) { text.remove_prefix(std::min(length, text.size())); }

}  // namespace

DumpLines::DumpLines(std::string_view bytes) : rest_(bytes) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
}

bool DumpLines::next() {
  if (rest_.empty()) return false;
  std::string_view raw(rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
  rest_.remove_prefix(raw.size());
  remove_prefix(rest_, rest_.starts_with("\r\n") ? 2 : 1);
  ++number_;
  line_.clear();
  for (size_t escape = raw.find(kEscape); escape != std::string_view::npos; escape = raw.find(kEscape)) {
    line_ += raw.substr(0, escape);
    remove_prefix(raw, raw.find_first_not_of("0123456789;", escape + kEscape.size()));
    remove_prefix(raw, 1);  // the letter that ends the code
  }
  line_ += raw;
  return true;
}

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

std::string utf16_to_ascii(std::string_view bytes) {
  const size_t low = bytes.starts_with("\xFF\xFE") ? 0 : 1;
  std::string text;
  for (size_t unit = 2; unit + 1 < bytes.size(); unit += 2) {
    const bool is_ascii = bytes[unit + 1 - low] == 0 && static_cast<unsigned char>(bytes[unit + low]) < 0x80;
    text += is_ascii ? bytes[unit + low] : '?';
  }
  return text;
}

}  // namespace wavemeter::pm4
