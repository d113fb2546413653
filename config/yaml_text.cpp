#include "config/yaml_text.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wavemeter::yaml {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr char kDosEndOfFile = '\x1A';
constexpr char32_t kReplacement = 0xFFFD;

struct WideEncoding {
  size_t unit_bytes;
  bool big_endian;
};

// By the byte order mark, or else by where the zero bytes of a first ASCII character are.
std::optional<WideEncoding> detect_wide_encoding(std::string_view bytes) {
  const auto zero_at = [&](size_t index) { return index < bytes.size() && bytes[index] == '\0'; };
  if (zero_at(0) && zero_at(1)) return WideEncoding{4, true};
  if (zero_at(2) && zero_at(3)) return WideEncoding{4, false};
  if (bytes.starts_with("\xFE\xFF") || zero_at(0)) return WideEncoding{2, true};
  if (bytes.starts_with("\xFF\xFE") || zero_at(1)) return WideEncoding{2, false};
  return std::nullopt;
}

void append_utf8(char32_t code, std::string& out) {
  constexpr std::array<char32_t, 3> kLimits = {0x80, 0x800, 0x10000};
  constexpr std::array<char32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  auto trailing = static_cast<size_t>(std::ranges::upper_bound(kLimits, code) - kLimits.begin());
  out += static_cast<char>(kLeads.at(trailing) | code >> (6 * trailing));
  while (trailing-- > 0) out += static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3F));
}

std::string wide_to_utf8(std::string_view bytes, WideEncoding encoding) {
  const auto unit_at = [&](size_t offset) {
    char32_t unit = 0;
    for (size_t i = 0; i < encoding.unit_bytes; ++i) {
      const size_t index = offset + (encoding.big_endian ? i : encoding.unit_bytes - 1 - i);
      if (index >= bytes.size()) return kReplacement;
      unit = unit << 8 | static_cast<unsigned char>(bytes[index]);
    }
    return unit;
  };
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += encoding.unit_bytes) {
    char32_t code = unit_at(offset);
    if (const char32_t next = unit_at(offset + encoding.unit_bytes); code >> 10 == 0x36 && next >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
      offset += encoding.unit_bytes;
    }
    append_utf8(code > 0x10FFFF ? kReplacement : code, text);
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  const auto encoding = detect_wide_encoding(bytes);
  std::string text = valid_utf8(encoding ? wide_to_utf8(bytes, *encoding) : std::string(bytes));
  if (text.ends_with(kDosEndOfFile)) text.pop_back();
  return text;
}

// Takes one line off the front, whether it ends in LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

Position at(Position file, int line, size_t index) {
  file.line = line;
  file.column = static_cast<int>(index) + 1;
  return file;
}

Result<> check_line(std::string_view line, bool tabs_may_indent, const Position& file, int number) {
  const auto is_control = [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7F; };
  if (const auto* control = std::ranges::find_if(line, is_control); control != line.end()) {
    return at(file, number, static_cast<size_t>(control - line.begin()))
        .fail(
            fmt::format("control character {}; remove it, or check that this is a text file", printable({control, 1})));
  }
  if (line.starts_with("```")) return at(file, number, 0).fail("a Markdown code fence; remove the lines with ```");
  const size_t indent = line.find_first_not_of(' ');
  if (line[indent] == '\t' && !tabs_may_indent) {
    return at(file, number, indent).fail("a tab is used for indentation; YAML needs spaces");
  }
  if (const size_t index = line.substr(0, line.find('#')).find(kNoBreakSpace);
      index != std::string_view::npos && line.find_first_of("\"'") > index) {
    return at(file, number, index).fail("a no-break space, as pasted from a web page; replace it with a plain space");
  }
  return {};
}

}  // namespace

Result<std::string> clean_text(std::string_view bytes, const Position& file) {
  const std::string utf8 = to_utf8(bytes);
  std::string_view rest = utf8;
  std::string text;
  std::optional<bool> is_json;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());  // also in joined files
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    const std::string_view content = line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
    if (content.starts_with('#')) {
      text.append(line.size() - content.size(), ' ').append("#");
    } else if (!content.empty()) {
      if (!is_json) is_json = content.starts_with('{');
      if (const auto checked = check_line(line, *is_json, file, number); !checked) return Failure(checked.error());
      text += line;
    }
    text += '\n';
  }
  return text;
}

std::optional<Position> find_open_quote(std::string_view text, const Position& file, int last_line) {
  for (int number = 1; number <= last_line && !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    bool value_may_start = true;
    for (size_t i = 0; i < line.size() && (line[i] != '#' || (i > 0 && line[i - 1] != ' ')); ++i) {
      if (value_may_start && (line[i] == '"' || line[i] == '\'')) {
        const size_t close = line.find(line[i], i + 1);
        if (close == std::string_view::npos) return at(file, number, i);
        i = close;
      }
      if (line[i] != ' ') value_may_start = ":-[{,"sv.find(line[i]) != std::string_view::npos;
    }
  }
  return std::nullopt;
}

}  // namespace wavemeter::yaml
