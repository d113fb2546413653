#include "pm4/dump.h"

#include <algorithm>

#include "base/text.h"
#include "pm4/dump_text.h"
#include "pm4/radv_log.h"

namespace wavemeter::pm4 {
namespace {

// No packet is without such a byte, bar a few with counts and operands chosen to read as text.
bool is_binary(std::string_view bytes) {
  constexpr std::string_view kInText = "\t\n\v\f\r\x1A\x1B";
  return std::ranges::any_of(
      bytes, [&](char c) { return static_cast<unsigned char>(c) < 0x20 && kInText.find(c) == std::string_view::npos; });
}

Section read_binary(std::string_view bytes) {
  Section section{.dwords = std::vector<uint32_t>(bytes.size() / 4), .stray_bytes = bytes.size() % 4};
  for (size_t i = 0; i < 4 * section.dwords.size(); ++i) {
    section.dwords[i / 4] |= uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * (i % 4));
  }
  return section;
}

// Leaves out comments, a debugger's "address:", and the punctuation of an array.
std::string hex_words_of(std::string_view line) {
  constexpr std::string_view kSeparators = "\t\v\f\x1A,;[]{}\"'";
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  std::string words;
  for (size_t comment = line.find("/*"); comment != std::string_view::npos; comment = line.find("/*")) {
    const size_t end = line.find("*/", comment + 2);
    if (end == std::string_view::npos) break;
    words.append(line.substr(0, comment)).append(" ");
    line.remove_prefix(end + 2);
  }
  words += line;
  if (const size_t colon = words.find(':'); colon != std::string::npos) words.erase(0, colon + 1);
  std::ranges::replace_if(words, [&](char c) { return kSeparators.find(c) != std::string_view::npos; }, ' ');
  return words;
}

Result<Section> read_hex(std::string_view text) {
  constexpr size_t kLongestShown = 24;
  Section section;
  for (DumpLines lines(text); lines.next();) {
    const std::string words = hex_words_of(lines.text());
    // Not split(): a file may be one line, and a list of its words would be many times its size.
    for (std::string_view rest = trim(words); !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest = trim(rest.substr(word.size()));
      const auto dword = parse_integer<uint32_t>(word, 16);
      if (!dword) {
        return fail("{}: \"{}{}\" is not a hex dword such as c0017900 or 0x200; start a comment with #", lines.number(),
                    printable(word.substr(0, kLongestShown)), word.size() > kLongestShown ? "..." : "");
      }
      section.dwords.push_back(*dword);
    }
  }
  return section;
}

// A log comes first, because the program that wrote it may have put any bytes between the buffers.
DumpFormat detect_format(std::string_view bytes) {
  if (is_radv_log(bytes)) return DumpFormat::kRadvLog;
  return is_binary(bytes) ? DumpFormat::kBinary : DumpFormat::kHex;
}

}  // namespace

Result<> read_dump(std::string_view bytes, DumpFormat format, const SectionHandler& handle) {
  const std::string narrowed = format != DumpFormat::kBinary && is_utf16(bytes) ? utf16_to_ascii(bytes) : "";
  const std::string_view text = narrowed.empty() ? bytes : narrowed;
  if (format == DumpFormat::kAuto) format = detect_format(text);
  if (format == DumpFormat::kHex) return read_hex(text).map(handle);
  if (format == DumpFormat::kBinary) {
    handle(read_binary(bytes));
  } else {
    read_radv_log(text, handle);
  }
  return {};
}

}  // namespace wavemeter::pm4
