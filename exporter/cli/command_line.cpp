// This folder's only use of CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>

#include "base/text.h"
#include "config/options.h"
#include "exporter/cli/check_config.h"
#include "exporter/cli/common/target_argument.h"
#include "exporter/cli/list/list.h"
#include "exporter/cli/offline_commands.h"
#include "exporter/cli/pm4/decode.h"
#include "exporter/cli/pm4/encode.h"

namespace wavemeter::cli {
namespace {

using Form = config::Option::Form;
using Values = std::vector<std::string>;

const config::Option kConfigFile = {
    .flag = config::kConfigFileFlag, .label = "FILE", .help = "Configuration file, in YAML"};

std::string help_of(const config::Option& option) {
  std::string value = option.write ? option.write(config::Settings{}) : "";
  std::erase_if(value, [](char c) { return c == '"' || c == '[' || c == ']' || c == ' '; });
  return fmt::format("{}{} [${}]", option.help, value.empty() ? "" : " (default: " + value + ")",
                     config::variable_of(option.flag));
}

void add_flag(CLI::App& command, config::Sources& sources, const config::Option& option) {
  const std::string name(option.flag);
  if (option.form == Form::kSwitch) {
    const auto store = [&sources, name](int64_t count) { sources.flags[name] = {count > 0 ? "true" : "false"}; };
    command.add_flag_function(fmt::format("--{0},!--no-{0}", name), store, help_of(option))->take_last();
    return;
  }
  const auto store = [&sources, name](const Values& values) { sources.flags[name] = values; };
  command.add_option_function<Values>("--" + name, store, help_of(option))
      ->type_name(std::string(option.label))
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

int print(const Result<Report>& report) {
  if (!report) {
    fmt::print(stderr, "error: {}\n", report.error().message);
    return 1;
  }
  std::fwrite(report->output.data(), 1, report->output.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return print(fail_errno("standard output", errno));
  for (const std::string& remark : report->remarks) fmt::print(stderr, "{}\n", remark);
  return report->failed ? 1 : 0;
}

// A subcommand that fills in a request and runs it.
template <typename Request>
struct Command {
  Command(CLI::App& parent, const std::string& name, const std::string& purpose, const std::string& examples,
          Result<Report> (*run)(const Request&), int& exit_status)
      : app(*parent.add_subcommand(name, purpose)) {
    app.footer("Examples:\n" + examples);
    app.callback([run, request = request, &exit_status] { exit_status = print(run(*request)); });
  }

  std::shared_ptr<Request> request = std::make_shared<Request>();
  CLI::App& app;
};

void add_check_config(CLI::App& parent, int& exit_status) {
  const Command command(parent, "check-config", "Print the settings in force, or the fault in them",
                        "  wavemeter check-config config/wavemeter.yaml\n"
                        "  wavemeter check-config --counters.events default,memory",
                        check_config, exit_status);
  config::Sources& sources = *command.request;
  const auto store = [&sources](const std::string& file) {
    sources.flags[std::string(config::kConfigFileFlag)] = {file};
  };
  add_settings_flags(command.app, sources);
  command.app.add_option_function<std::string>("FILE", store, "The configuration file")
      ->type_name("")
      ->excludes("--config.file");
}

void add_list(CLI::App& parent, int& exit_status) {
  const Command command(parent, "list", "List events, presets and this node's GPUs",
                        "  wavemeter list --target gfx1201\n  wavemeter list --target gfx942 --json mfma", list,
                        exit_status);
  ListRequest& request = *command.request;
  command.app.add_option("PATTERN", request.patterns, "Only events whose name or block holds this text")->type_name("");
  command.app.add_option("--target", request.target, "all, " + target_choices() + " (default: this node's, else all)")
      ->type_name("TARGET");
  command.app.add_flag("--json", request.json, "Print JSON");
  add_settings_flags(command.app, request.sources, {"config.file", "path.sysfs"});
}

void add_encode(CLI::App& parent, int& exit_status) {
  const Command command(parent, "encode", "Print the PM4 stream that counts some events, as hex dwords",
                        "  wavemeter pm4 encode --target gfx1201 -e sq_waves,gl2c_hit --phase start\n"
                        "  wavemeter pm4 encode --target gfx942 --xcc 1 --se 4 --cu 38 -e default --phase read",
                        encode, exit_status);
  EncodeRequest& request = *command.request;
  CLI::App& app = command.app;
  app.add_option("--target", request.target, target_choices())->type_name("TARGET")->required();
  app.add_option("-e,--event,--events", request.events, "Events or presets, with commas; slots follow their order")
      ->type_name("LIST")
      ->required();
  app.add_option("--phase", request.phase, "Which stream")
      ->transform(CLI::IsMember({"start", "read", "stop"}, CLI::ignore_case))
      ->required();
  app.add_option("--xcc", request.xccs, "XCCs (default, here and below: as on the target's best-known board)")
      ->type_name("N");
  app.add_option("--se", request.shader_engines, "Shader engines, over all XCCs")->type_name("N");
  app.add_option("--sa", request.arrays_per_engine, "Shader arrays in each SE")->type_name("N");
  app.add_option("--cu", request.compute_units, "Compute units, over all XCCs")->type_name("N");
  app.add_option("--wgp-masks", request.wgp_masks, "RDNA: the WGPs that are not fused off, one hex mask for each SA")
      ->type_name("LIST")
      ->delimiter(',');
  app.add_option("--l2-channels", request.l2_channels,
                 "RDNA2 and RDNA3: L2 channels (default: 32, as in AMD's streams)")
      ->type_name("N");
  app.add_option("--result-address", request.result_address, "Where READ puts the counts (default: 0x0)")
      ->type_name("HEX");
}

void add_decode(CLI::App& parent, int& exit_status) {
  const Command command(parent, "decode", "Name the packets and registers in a PM4 stream",
                        "  wavemeter pm4 decode --target gfx1201 stream.hex\n"
                        "  wavemeter pm4 decode --summary dumpibs.log",
                        decode, exit_status);
  DecodeRequest& request = *command.request;
  CLI::App& app = command.app;
  app.add_option("FILE", request.file, "Hex, binary, or a log of RADV_DEBUG=dumpibs (default: standard input)")
      ->type_name("");
  app.add_flag("--summary", request.summary, "Print only the counts by packet");
  app.add_option("--target", request.target, "The chip, so that events are named too: " + target_choices())
      ->type_name("TARGET");
  app.add_option("--format", request.format, "What FILE holds (default: auto)")
      ->transform(CLI::IsMember({"auto", "hex", "binary", "radv"}, CLI::ignore_case));
}

}  // namespace

void add_settings_flags(CLI::App& command, config::Sources& sources) {
  sources.environment = config::read_environment();
  add_flag(command, sources, kConfigFile);
  for (const config::Option& option : config::options()) {
    if (!option.flag.empty()) add_flag(command, sources, option);
  }
}

void add_settings_flags(CLI::App& command, config::Sources& sources, std::initializer_list<std::string_view> names) {
  sources.environment = config::read_environment();
  if (std::ranges::count(names, kConfigFile.flag) > 0) add_flag(command, sources, kConfigFile);
  for (const config::Option& option : config::options()) {
    if (std::ranges::count(names, option.flag) > 0) add_flag(command, sources, option);
  }
}

void add_offline_commands(CLI::App& app, int& exit_status) {
  add_check_config(app, exit_status);
  add_list(app, exit_status);
  CLI::App& pm4 = *app.add_subcommand("pm4", "Encode and decode PM4 command streams; needs no GPU");
  pm4.require_subcommand(1);
  pm4.footer("Examples:\n  wavemeter pm4 encode --target gfx1201 -e sq_waves --phase start | wavemeter pm4 decode");
  add_encode(pm4, exit_status);
  add_decode(pm4, exit_status);
}

}  // namespace wavemeter::cli
