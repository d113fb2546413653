#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/yaml.h"

// A YAML file's text, before the parser sees it.
namespace wavemeter::yaml {

// UTF-8 with \n line ends and no white space before them. Refuses characters that break YAML unseen, such as tabs in
// indentation. A byte that is not UTF-8 becomes U+FFFD, which is harmless in a comment.
Result<std::string> clean_text(std::string_view bytes, const Position& file);

// Where the first quoted value starts that does not end on its own line, up to and including `last_line`.
std::optional<Position> find_open_quote(std::string_view text, const Position& file, int last_line);

}  // namespace wavemeter::yaml
