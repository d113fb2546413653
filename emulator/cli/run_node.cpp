#include <fmt/core.h>

#include <fstream>

#include "emulator/cli/commands.h"
#include "emulator/cli/state_dir.h"
#include "emulator/cli/supervisor.h"
#include "emulator/node/sysfs.h"
#include "emulator/node/tenants.h"
#include "emulator/node/truth.h"

namespace emu {
namespace {

Scenario load_scenario(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  try {
    return parse_scenario({std::istreambuf_iterator<char>(file), {}});
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
}

void write_truth(Node& node, const std::string& path) {
  if (!(std::ofstream(path) << truth_of(node) << std::flush)) {
    node.report_failure(std::system_error(errno, std::generic_category(), path).what());
  }
}

}  // namespace

int run_node(Arguments& arguments) {
  const std::vector<Slotted> slots = parse_boards(arguments.take("gpus", "rx9070xt"));
  const std::string scenario_path = arguments.take("scenario");
  const std::string truth_path = arguments.take("truth");
  const std::string state_path = arguments.take("state-dir");
  const std::string rocr = choose_rocr(arguments.take("rocr"), slots);
  arguments.refuse_other_options();
  Scenario scenario = scenario_path.empty() ? Scenario() : load_scenario(scenario_path);

  const StateDir state(state_path);
  const Program command = command_program(state.path(), rocr, arguments.words);
  // The threads of open connections outlive this function, so the node is never freed and its lock never released.
  Node& node = *new Node(state.path(), slots, std::move(scenario));
  Lock& lock = *new Lock(node.mutex);
  node.rocr = rocr;
  Supervisor supervisor(node, state.listener());
  add_tenants(node, scenario_path.empty() ? default_scenario(node.devices().size()).tenants : node.scenario.tenants,
              std::nullopt);
  publish_node(node);
  const int status = supervisor.run(lock, command);
  if (!truth_path.empty() || !state_path.empty())
    write_truth(node, truth_path.empty() ? (state.path() / "truth.json").string() : truth_path);
  if (!node.violations.empty()) return kViolationStatus;
  return node.failed ? kFailureStatus : status;
}

}  // namespace emu
