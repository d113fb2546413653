#include "config/yaml_text.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace wavemeter::yaml {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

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
        .fail(fmt::format("control character {}; remove it, or save the file as UTF-8", printable({control, 1})));
  }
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
  if (bytes.find('\0') != std::string_view::npos) {
    return file.fail("this is not UTF-8 text: it has zero bytes, as UTF-16 does; save the file as UTF-8");
  }
  std::string text;
  std::optional<bool> is_json;
  for (int number = 1; !bytes.empty(); ++number) {
    std::string_view line = take_line(bytes);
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

}  // namespace wavemeter::yaml
