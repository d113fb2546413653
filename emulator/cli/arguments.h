#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace emu {

// Options, each as `--name value` or `--name=value`, and then other words. Mistakes throw.
class Arguments {
 public:
  explicit Arguments(const std::vector<std::string>& all);

  // Takes an option out. The last value wins.
  std::string take(std::string_view name, std::string fallback = "");
  // That of --state-dir, or of the node that this process is on.
  std::string take_state_dir();
  void refuse_other_options() const;

  std::vector<std::pair<std::string, std::string>> options;
  std::vector<std::string> words;
  bool wants_help = false;
};

}  // namespace emu
