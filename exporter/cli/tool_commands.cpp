#include "exporter/cli/tool_commands.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <memory>

#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/doctor/doctor.h"
#include "exporter/cli/dump.h"
#include "exporter/cli/stat/stat.h"
#include "exporter/cli/subject_flags.h"
#include "exporter/cli/top/top.h"

namespace wavemeter::cli {
namespace {

constexpr const char* kGpuHelp = "Only this GPU: a PCI address, cardN, renderDN, or its number from 0";

constexpr const char* kStatExamples = R"(Examples:
  wavemeter stat -M all -- python3 train.py
  wavemeter stat -e sq_waves,gl2c_hit -- python3 train.py
  wavemeter stat -e sq_waves --per se -a -- sleep 1
  wavemeter stat -e amdgpu_pmu/sq_waves,se=2,sa=1,wgp=3/ -I 800 -j)";

constexpr const char* kTopExamples = R"(Keys: j and k scroll, q quits.

Examples:
  wavemeter top
  wavemeter top -e sq_waves --gpu 0 -d 0.5)";

constexpr const char* kDoctorExamples = R"(The exit status is 1 if a check fails.

Examples:
  wavemeter doctor
  wavemeter doctor --self-test --json > report.json)";

enum class Flags : uint8_t { kOfServe, kCommon };

// Gives the command flags for settings, and makes it call `run`. Returns the options for its own flags.
template <typename Options>
Options& bind_command(CLI::App& command, int& exit_status, Result<int> (*run)(const Options&, const config::Settings&),
                      Flags flags = Flags::kCommon) {
  const auto state = std::make_shared<std::pair<Options, config::Sources>>();
  // A group is listed where its first flag stands, and the command's own flags belong beside --help.
  command.option_defaults()->group("Settings");
  if (flags == Flags::kOfServe) {
    add_settings_flags(command, state->second);
  } else {
    add_settings_flags(command, state->second,
                       {"config.file", "counters.window", "counters.power-state", "collector.ebpf", "ebpf.hook",
                        "path.sysfs", "path.procfs", "path.container-logs", "path.kubelet-socket", "path.state",
                        "path.control-socket", "rocr.path", "log.level"});
  }
  command.option_defaults()->group("Options");
  command.callback([state, run, &exit_status] {
    const auto& [options, sources] = *state;
    const auto status = config::load(sources).and_then([&](const config::Settings& settings) {
      // What the collector would log, these commands say in their own output.
      const bool chosen = sources.flags.contains("log.level") || settings.log_level == log::Level::kDebug;
      log::set_level(chosen ? settings.log_level : log::Level::kError);
      return run(options, settings);
    });
    if (!status) print_error(status.error());
    exit_status = status.value_or(1);
  });
  return state->first;
}

void add_dump(CLI::App& app, int& exit_status) {
  CLI::App& dump = *app.add_subcommand("dump", "Count for a second, and print one scrape");
  DumpOptions& options = bind_command(dump, exit_status, run_dump, Flags::kOfServe);
  dump.add_option("--format", options.format, "The exposition format")
      ->check(CLI::IsMember({"text", "openmetrics"}))
      ->type_name("FORMAT")
      ->capture_default_str();
  dump.footer("Examples:\n  wavemeter dump\n  wavemeter dump --counters.events memory --format openmetrics");
}

void add_stat(CLI::App& app, int& exit_status) {
  CLI::App& stat = *app.add_subcommand("stat", "Count events for a command, some processes or whole GPUs");
  StatOptions& options = bind_command(stat, exit_status, run_stat);
  stat.add_option("-e,--event", options.events, "Events or presets, as sq_waves or sq_waves,se=1; may be repeated")
      ->type_name("EVENT")
      ->allow_extra_args(false);
  stat.add_option("-M,--metrics", options.figures,
                  "Figures: flops, compute, memory, occupancy, cache, energy, verdict or all")
      ->type_name("GROUP")
      ->delimiter(',')
      ->allow_extra_args(false);
  stat.add_option("--per", options.per, "One row for each xcc, se, sa, wgp, cu or channel")->type_name("DIMENSION");
  stat.add_option("--gpu", options.gpu, kGpuHelp)->type_name("GPU");
  auto* interval = stat.add_option("-I,--interval-print", options.interval_ms, "Print every so many milliseconds");
  interval->check(CLI::Range(10, INT32_MAX).description(""))->type_name("MS");
  stat.add_option("--interval-count", options.interval_count, "Stop after so many intervals")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("N")
      ->needs(interval);
  stat.add_option("--timeout", options.timeout_ms, "Stop, and end the command, after so many milliseconds")
      ->check(CLI::Range(10, INT32_MAX).description(""))
      ->type_name("MS");
  auto* json = stat.add_flag("-j,--json-output,--json", options.format.json, "One JSON object a line");
  stat.add_option("-x,--field-separator", options.format.separator, "CSV with this separator")
      ->type_name("SEP")
      ->excludes(json);
  auto* output =
      stat.add_option("-o,--output", options.output, "Write here, not to standard error; - is standard output");
  output->type_name("FILE");
  stat.add_flag("--append", options.append, "Add to that file")->needs(output);
  stat.add_flag("-v,--verbose", options.verbosity, "Say where the counts come from; twice, also each event's id");
  add_subject_flags(stat, options.subject);
  stat.footer(kStatExamples);
}

void add_top(CLI::App& app, int& exit_status) {
  CLI::App& top = *app.add_subcommand("top", "Show GPUs, workloads and processes live");
  TopOptions& options = bind_command(top, exit_status, run_top);
  top.add_option("-e,--event", options.event, "The event of the shares and the heat map")
      ->type_name("EVENT")
      ->capture_default_str();
  top.add_option("--gpu", options.gpu, kGpuHelp)->type_name("GPU");
  top.add_option("-d,--delay", options.delay_seconds, "Seconds between screens")
      ->check(CLI::Range(0.1, 3600.0).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  top.add_option("-n,--iterations", options.iterations, "Stop after so many screens; 1 when piped")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("N");
  top.footer(kTopExamples);
}

void add_doctor(CLI::App& app, int& exit_status) {
  CLI::App& doctor = *app.add_subcommand("doctor", "Check that this node can be measured, and say how to mend it");
  DoctorOptions& options = bind_command(doctor, exit_status, run_doctor);
  doctor.add_flag("--self-test", options.self_test, "Also count a known kernel; it loads each GPU fully for about 5 s");
  doctor.add_option("--gpu", options.gpu, kGpuHelp)->type_name("GPU");
  doctor.add_flag("--json", options.json, "Print JSON");
  doctor.footer(kDoctorExamples);
}

}  // namespace

void add_tool_commands(CLI::App& app, int& exit_status) {
  add_dump(app, exit_status);
  add_stat(app, exit_status);
  add_top(app, exit_status);
  add_doctor(app, exit_status);
}

}  // namespace wavemeter::cli
