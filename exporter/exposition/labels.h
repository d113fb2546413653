#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavemeter::exposition {

// Labels rendered once, for use in any number of samples. Values may hold any bytes.
class Labels {
 public:
  Labels() = default;
  Labels(std::string_view name, std::string_view value) { add(name, value); }

  Labels& add(std::string_view name, std::string_view value);
  Labels& add(std::string_view name, int64_t value);
  Labels& add_unless_empty(std::string_view name, std::string_view value) {
    return value.empty() ? *this : add(name, value);
  }

  // Each label is followed by a comma: a="1",b="2",
  std::string_view text() const { return text_; }

 private:
  std::string text_;
};

// Appends `bytes` as valid UTF-8, with backslashes, newlines and, if asked, double quotes escaped.
void append_escaped(std::string& out, std::string_view bytes, bool escape_quotes);

}  // namespace wavemeter::exposition
