#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.h"
#include "config/options.h"
#include "exporter/cli/offline_commands.h"
#include "exporter/cli/settings_flags.h"
#include "exporter/cli/tool_commands.h"
#include "exporter/daemon/jobs.h"
#include "exporter/daemon/pause.h"
#include "exporter/daemon/serve.h"

namespace wavemeter {
namespace {

constexpr int kUsageError = 2;

int status_of(const Result<>& outcome) {
  if (!outcome) fmt::print(stderr, "error: {}\n", printable(outcome.error().message));
  return outcome ? 0 : 1;
}

void add_serve(CLI::App& app, int& exit_status) {
  CLI::App& command = *app.add_subcommand("serve", "Count all the time, and serve the results to Prometheus");
  command.footer(
      "Examples:\n"
      "  wavemeter serve\n"
      "  wavemeter serve --config.file /etc/wavemeter/config.yaml --web.listen-address :9420");
  const auto sources = std::make_shared<config::Sources>();
  cli::add_settings_flags(command, *sources);
  command.callback([sources, &exit_status] { exit_status = status_of(daemon::serve(*sources)); });
}

std::shared_ptr<daemon::PauseRequest> add_pause_flags(CLI::App& command) {
  auto request = std::make_shared<daemon::PauseRequest>();
  command.add_option("--gpu", request->gpu, "One GPU: its PCI address, number, card or render node (default: all)")
      ->type_name("GPU");
  cli::add_settings_flags(command, request->sources, {"config.file", "path.control-socket"});
  return request;
}

void add_pause(CLI::App& app, int& exit_status) {
  CLI::App& command =
      *app.add_subcommand("pause", "Have the daemon give up the counters, for a profiler or to repartition");
  command.footer("Examples:\n  wavemeter pause --gpu 0000:03:00.0 --for 30m\n  wavemeter pause");
  const auto request = add_pause_flags(command);
  command.add_option("--for", request->length, "Resume by itself after this long, such as 30m")->type_name("DURATION");
  command.callback([request, &exit_status] { exit_status = status_of(daemon::pause(*request)); });
}

void add_resume(CLI::App& app, int& exit_status) {
  CLI::App& command =
      *app.add_subcommand("resume", "End a pause, and try again a GPU that was left alone after faults");
  command.footer("Examples:\n  wavemeter resume\n  wavemeter resume --gpu 0");
  const auto request = add_pause_flags(command);
  command.callback([request, &exit_status] { exit_status = status_of(daemon::resume(*request)); });
}

void add_jobs(CLI::App& app, int& exit_status) {
  CLI::App& command = *app.add_subcommand("jobs", "List what each workload has used, or add it up for a bill");
  command.footer(
      "A TIME is 2026-10-01, 2026-10-01T08:00:00Z, Unix seconds, or an age such as 36h. Dates are in UTC.\n\n"
      "Examples:\n"
      "  wavemeter jobs --since 24h\n"
      "  wavemeter jobs --since 2026-10-01 --until 2026-11-01 --by namespace --csv\n"
      "  wavemeter jobs --job 4711");
  const auto request = std::make_shared<daemon::JobsRequest>();
  for (const auto& [name, label, help] :
       {std::array<std::string, 3>{"since", "TIME", "Only records that end after this"},
        {"until", "TIME", "Only records that end by this"},
        {"by", "LABEL", "Add them up by namespace, user or account"},
        {"job", "ID", "How well this Slurm job used its GPUs, also while it runs"}}) {
    const auto take = [request, key = name](const std::string& value) { request->parameters[key] = value; };
    command.add_option_function<std::string>("--" + name, take, help)->type_name(label);
  }
  auto* json = command.add_flag("--json", request->json, "One JSON object a line");
  command.add_flag("--csv", request->csv, "CSV, with a heading")->excludes(json);
  cli::add_settings_flags(command, request->sources, {"config.file", "path.state", "path.control-socket", "node.name"});
  command.callback([request, &exit_status] { exit_status = status_of(daemon::print_jobs(*request)); });
}

// CLI11 takes `--rocr.path=`, as a template leaves it, for a flag whose value is the next word.
bool is_setting_left_empty(std::string_view word) {
  if (!word.starts_with("--") || !word.ends_with('=')) return false;
  const std::string_view flag = word.substr(2, word.size() - 3);
  return flag == config::kConfigFileFlag || std::ranges::any_of(config::options(), [&](const config::Option& option) {
           return option.flag == flag && option.form != config::Option::Form::kSwitch;
         });
}

// Last first, as CLI11 wants them.
std::vector<std::string> words_of(std::span<char*> arguments) {
  std::vector<std::string> words;
  bool ours = true;
  for (const std::string_view word : arguments) {
    ours = ours && word != "--";
    words.emplace_back(word);
    if (!ours || !is_setting_left_empty(word)) continue;
    words.back().pop_back();
    words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

int run(int argc, char** argv) {
  CLI::App app("Hardware counters, energy and sensors of AMD GPUs, per unit and per workload", "wavemeter");
  app.set_version_flag("--version", "wavemeter " WAVEMETER_VERSION);
  app.footer("Examples:\n  wavemeter doctor\n  wavemeter serve\n  wavemeter stat --help");
  app.require_subcommand(0, 1);

  // The chosen command runs while the arguments are parsed.
  int exit_status = 0;
  add_serve(app, exit_status);
  cli::add_offline_commands(app, exit_status);
  cli::add_tool_commands(app, exit_status);
  add_jobs(app, exit_status);
  add_pause(app, exit_status);
  add_resume(app, exit_status);
  try {
    app.parse(words_of(std::span(argv, argc).subspan(std::min(argc, 1))));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (!app.get_subcommands().empty()) return exit_status;
  fmt::print(stderr, "{}", app.help());
  return kUsageError;
}

}  // namespace
}  // namespace wavemeter

int main(int argc, char** argv) { return wavemeter::run(argc, argv); }
