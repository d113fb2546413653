#pragma once

#include <string>
#include <string_view>

namespace wavemeter::pm4 {

// The lines of a dump that is text, as a terminal or an editor saved it: without colour codes and byte order mark,
// and whether they end in LF, CRLF or CR.
class DumpLines {
 public:
  explicit DumpLines(std::string_view bytes);

  // False after the last line.
  bool next();
  std::string_view text() const { return line_; }
  size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::string line_;
  size_t number_ = 0;
};

bool is_utf16(std::string_view bytes);

// Windows PowerShell redirects output as UTF-16. Each character outside ASCII becomes a question mark.
std::string utf16_to_ascii(std::string_view bytes);

}  // namespace wavemeter::pm4
