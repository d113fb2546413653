#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavemeter::exposition {

// Labels rendered once, for use in any number of samples. Values may hold any bytes.
class Labels {
 public:
  Labels() = default;
  Labels(std::string_view name, std::string_view value) { add(name, value); }
  Labels(const Labels& other) { text_.append(other.text()); }
  Labels& operator=(const Labels&) = delete;
  ~Labels() = default;

  Labels& add(std::string_view name, std::string_view value);
  Labels& add(std::string_view name, int64_t value);
  Labels& add_unless_empty(std::string_view name, std::string_view value) {
    return value.empty() ? *this : add(name, value);
  }

  // Each label is followed by a comma: a="1",b="2",
  std::string_view text() const { return {text_.data(), text_.size()}; }

 private:
  Labels& add_plain(std::string_view name, std::string_view value);

  fmt::basic_memory_buffer<char, 96> text_;  // a scrape makes thousands, and most then need no allocation
};

// As valid UTF-8, with backslashes, newlines and, if asked, double quotes escaped.
std::string escaped(std::string_view bytes, bool escape_quotes);

// Returns the end of the copy.
inline char* put(char* cursor, std::string_view text) { return std::copy(text.begin(), text.end(), cursor); }

}  // namespace wavemeter::exposition
