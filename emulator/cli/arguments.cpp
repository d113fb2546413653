#include "emulator/cli/arguments.h"

#include <fmt/core.h>

#include <filesystem>

#include "emulator/wire/messages.h"

namespace emu {

Arguments::Arguments(const std::vector<std::string>& all) {
  auto word = all.begin();
  for (; word != all.end() && word->starts_with("-") && *word != "--"; ++word) {
    const size_t equals = word->find('=');
    if (*word == "--help" || *word == "-h") {
      wants_help = true;
    } else if (!word->starts_with("--")) {
      throw std::runtime_error(fmt::format("unknown option {}; see --help", *word));
    } else if (equals != std::string::npos) {
      options.emplace_back(word->substr(2, equals - 2), word->substr(equals + 1));
    } else if (word + 1 != all.end() && word[1] != "--") {
      options.emplace_back(word->substr(2), word[1]);
      ++word;
    } else {
      throw std::runtime_error(fmt::format("{} needs a value", *word));
    }
  }
  words.assign(word != all.end() && *word == "--" ? word + 1 : word, all.end());
}

std::string Arguments::take(std::string_view name, std::string fallback) {
  for (const auto& [given, value] : options) {
    if (given == name) fallback = value;
  }
  std::erase_if(options, [&](const auto& option) { return option.first == name; });
  return fallback;
}

std::string Arguments::take_state_dir() {
  const char* inherited = getenv(wire::kNodeVariable);
  const std::string given = take("state-dir", inherited == nullptr ? "" : inherited);
  if (given.empty()) throw std::runtime_error("--state-dir must say which node is meant");
  return std::filesystem::absolute(given);
}

void Arguments::refuse_other_options() const {
  if (!options.empty()) throw std::runtime_error(fmt::format("unknown option --{}; see --help", options[0].first));
}

}  // namespace emu
