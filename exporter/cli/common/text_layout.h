#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace wavemeter::cli {

// Such as 950, 12.3k or 4.00G.
std::string with_prefix(double value);
// Such as 1,234,567.
std::string with_separators(uint64_t value);
std::string gibibytes(double bytes);
// With a full stop, unless it is empty or has one.
std::string sentence(std::string_view text);

// Any bytes as harmless text that takes exactly `columns` on a terminal: padded, or cut and ended with "~".
std::string fit(std::string_view bytes, size_t columns);
// Any bytes as harmless lines of at most `columns`, broken at spaces. The first starts with `lead`, and the others
// with as many spaces. Each ends with a newline.
std::string wrap(std::string_view lead, std::string_view bytes, size_t columns);

// Whether `fd` is a terminal, and neither NO_COLOR nor TERM forbids colour.
bool wants_colour(int fd);
// `text` in an SGR style, such as "1" for bold.
std::string styled(std::string_view text, std::string_view style, bool colour);

// To standard output. A reader that has had enough, as head does, is no failure.
Result<> print_output(std::string_view text);
void print_error(const Error& error);

}  // namespace wavemeter::cli
