#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wavemeter::config {

// "did you mean a or b?" with the candidates that are nearest to `word`, or empty where none is near.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

// "a, b or c".
std::string list_words(std::span<const std::string> words, std::string_view conjunction = "or");

}  // namespace wavemeter::config
