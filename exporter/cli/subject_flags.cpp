#include "exporter/cli/subject_flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/files.h"

namespace wavemeter::cli {
namespace {

constexpr size_t kMaxCommandBytes = size_t{8} << 20;

// CLI11 takes a word in square brackets for a list and splits it, so the words after "--" are read again.
std::vector<std::string> as_typed(const std::vector<std::string>& parsed) {
  const std::string line = read_file("/proc/self/cmdline", kMaxCommandBytes).value_or("");
  std::vector<std::string> words;
  for (size_t at = 0; at < line.size(); at += words.back().size() + 1) words.emplace_back(&line[at]);
  if (std::ranges::count(words, "--") <= std::ranges::count(parsed, "--")) return parsed;
  return {std::ranges::find(words, "--") + 1, words.end()};
}

}  // namespace

void add_subject_flags(CLI::App& command, SubjectOptions& options) {
  auto* all = command.add_flag("-a,--all,--all-cpus", options.all, "Count whole GPUs, not the command's share");
  auto* cpus = command.add_option_function<std::string>(
      "-C,--cpu", [&](const std::string& /*list*/) { options.all = true; }, "The same as -a; the list is ignored");
  cpus->type_name("LIST");
  command.add_option("-p,--pid", options.pids, "Count the share of these processes and their children")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("PID")
      ->excludes(all)
      ->excludes(cpus);
  command.add_flag("-i,--no-inherit", options.no_inherit, "Leave the children out");
  command
      .add_option_function<std::vector<std::string>>(
          "command", [&](const std::vector<std::string>& words) { options.command = as_typed(words); },
          "What to run, after --")
      ->type_name("");
  command.positionals_at_end();
}

}  // namespace wavemeter::cli
