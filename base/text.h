#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemeter {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// The pieces between separators, without the empty ones. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Valid UTF-8 with control characters spelled out as \xNN or \uNNNN: safe on one line of a log or a terminal.
std::string printable(std::string_view bytes);

// The whole of `text`, white space aside, as a number.
template <std::integral T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  text = trim(text);
  if (base == 16 && (text.starts_with("0x") || text.starts_with("0X"))) text.remove_prefix(2);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace wavemeter
