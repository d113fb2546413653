#include "base/text.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace wavemeter {
namespace {

// Line separators and direction overrides rearrange a line as control characters do.
bool rearranges_text(uint32_t value) {
  return (value >= 0x2028 && value <= 0x202E) || (value >= 0x2066 && value <= 0x2069);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace(" \t\r\n\0", 5);  // some sysfs files end in a NUL
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t length = std::min(text.find(separator), text.size());
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::string valid_utf8(std::string_view bytes) { return utf8::replace_invalid(bytes); }

std::string printable(std::string_view bytes) {
  std::string text;
  for (const uint32_t value : utf8::utf8to32(valid_utf8(bytes))) {
    if (value < 0x20 || (value >= 0x7F && value < 0xA0)) {
      text += fmt::format("\\x{:02x}", value);
    } else if (rearranges_text(value)) {
      text += fmt::format("\\u{:04x}", value);
    } else {
      utf8::append(value, std::back_inserter(text));
    }
  }
  return text;
}

}  // namespace wavemeter
