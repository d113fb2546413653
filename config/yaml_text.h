#pragma once

#include <string>
#include <string_view>

#include "config/yaml.h"

namespace wavemeter::yaml {

// The lines of a file as yaml-cpp can take them: each ends in \n, with no white space before that. Refuses characters
// that break YAML unseen, such as tabs in indentation.
Result<std::string> clean_text(std::string_view bytes, const Position& file);

}  // namespace wavemeter::yaml
