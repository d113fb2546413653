#include "pm4/formulas.h"

#include <regex.h>

#include <string>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

bool matches(std::string_view pattern, std::string_view name) {
  regex_t compiled{};
  if (::regcomp(&compiled, ("^(" + std::string(pattern) + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool found = ::regexec(&compiled, std::string(name).c_str(), 0, nullptr, 0) == 0;
  ::regfree(&compiled);
  return found;
}

}  // namespace

std::vector<Formula> formulas_of(const Target& target) {
  std::vector<Formula> formulas;
  for (const std::string_view line : split(formula_data(), '\n')) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string_view> words = split(line, ' ');
    if (matches(words.at(2), target.name))
      formulas.push_back({words[0], line.substr(words.at(3).data() - line.data())});
  }
  return formulas;
}

}  // namespace wavemeter::pm4
