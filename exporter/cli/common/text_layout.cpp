#include "exporter/cli/common/text_layout.h"

#include <fmt/core.h>
#include <unistd.h>

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <vector>

#include "base/text.h"

namespace wavemeter::cli {
namespace {

struct Glyph {
  size_t bytes = 1;
  size_t columns = 1;
};

// What the C library does not know counts as wide, so that a line is never longer than planned.
Glyph first_glyph(std::string_view utf8) {
  if (static_cast<unsigned char>(utf8[0]) < 0x80) return {};
  static const locale_t kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(kUtf8);
  wchar_t character = 0;
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&character, utf8.data(), utf8.size(), &state);
  const int columns = ::wcwidth(character);
  ::uselocale(before);
  if (bytes > utf8.size()) return {};
  return {bytes, columns < 0 ? 2 : static_cast<size_t>(columns)};
}

// The longest start of `utf8` that fits.
Glyph measure(std::string_view utf8, size_t columns) {
  Glyph taken{0, 0};
  while (taken.bytes < utf8.size()) {
    const Glyph next = first_glyph(utf8.substr(taken.bytes));
    if (taken.columns + next.columns > columns) break;
    taken = {taken.bytes + next.bytes, taken.columns + next.columns};
  }
  return taken;
}

}  // namespace

std::string with_prefix(double value) {
  constexpr std::string_view kPrefixes = "kMGTPE";
  size_t steps = 0;
  for (; value >= 999.5 && steps < kPrefixes.size(); ++steps) value /= 1000;
  if (steps == 0) return fmt::format("{:.0f}", value);
  const int decimals = static_cast<int>(value < 99.95) + static_cast<int>(value < 9.995);
  return fmt::format("{:.{}f}{}", value, decimals, kPrefixes[steps - 1]);
}

std::string with_separators(uint64_t value) {
  std::string digits = std::to_string(value);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string gibibytes(double bytes) { return fmt::format("{:.1f}", bytes / (1 << 30)); }

std::string sentence(std::string_view text) {
  return std::string(text) + (text.empty() || text.ends_with('.') ? "" : ".");
}

std::string fit(std::string_view bytes, size_t columns) {
  const std::string text = printable(bytes);
  const Glyph whole = measure(text, columns);
  if (whole.bytes == text.size()) return text + std::string(columns - whole.columns, ' ');
  if (columns == 0) return {};
  const Glyph start = measure(text, columns - 1);
  return text.substr(0, start.bytes) + "~" + std::string(columns - 1 - start.columns, ' ');
}

std::string wrap(std::string_view lead, std::string_view bytes, size_t columns) {
  const std::string text = printable(bytes);
  const size_t room = columns > lead.size() + 2 ? columns - lead.size() : 2;
  std::string lines(lead);
  for (std::string_view rest = trim(text);;) {
    size_t end = measure(rest, room).bytes;
    if (const size_t space = rest.rfind(' ', end); end < rest.size() && space != std::string_view::npos) end = space;
    lines.append(rest.substr(0, end)).append("\n");
    rest = trim(rest.substr(end));
    if (rest.empty()) return lines;
    lines.append(lead.size(), ' ');
  }
}

bool wants_colour(int fd) {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return ::isatty(fd) == 1 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string styled(std::string_view text, std::string_view style, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

Result<> print_output(std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (written || errno == EPIPE) return {};
  return fail_errno("standard output", errno);
}

void print_error(const Error& error) {
  std::fputs(fmt::format("error: {}\n", printable(error.message)).c_str(), stderr);
}

}  // namespace wavemeter::cli
