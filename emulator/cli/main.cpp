#include <fmt/core.h>

#include "emulator/cli/commands.h"
#include "emulator/tenant/workload.h"
#include "emulator/wire/messages.h"

namespace {

constexpr std::string_view kHelp = R"(An emulated AMD GPU node, below the real ROCr and libdrm.

  wavemeter-emu [OPTIONS] -- COMMAND...              start a node and run COMMAND on it
  wavemeter-emu join --state-dir DIR -- COMMAND...   run COMMAND on a running node
  wavemeter-emu tenant --state-dir DIR [--KEY VALUE]...   be one more workload on it
  wavemeter-emu ctl --state-dir DIR VERB...          read the truth or inject a fault

Options:
  --gpus BOARD[:COUNT],...  rx9070xt (the default), rx9070, rx9060xt, vega64, mi50, mi100,
                            mi210, mi300x, mi300x-cpx
  --scenario FILE           tenants and node options; by default, pods keep each GPU busy
  --state-dir DIR           where the node keeps its files; by default a temporary directory
  --truth FILE              where to write what really happened; by default DIR/truth.json
  --rocr PREFIX|system      the ROCr for tenants and COMMAND

Tenant keys:
  --pod NS/NAME, --process, --service, --slurm, --docker, --container, --gpu, --partition,
  --start, --queue, --count, --busy, --idle, --packet, --rate EVENT=N, --watts, --vram,
  --burn-cpu, --exit, --log-delay

Verbs:
  truth | env | go | wait | add YAML | remove NAME | repartition GPU spx|cpx [force]
  fault|clear FAULT GPU     hang, queue-error, memory, reset, vanish, render-eperm,
                            render-eacces, sysfs-block, profiler, profiler-lock,
                            ecc, bad-pages, pcie, xgmi, throttle, slow

The exit status is COMMAND's, 99 after a violation, or 125 if the emulator could not run.

Example:
  wavemeter-emu --gpus rx9070xt,mi300x -- wavemeter dump
)";

// What the node, and the tenant command, execute once ROCr and the preload library are arranged.
int run_tenant(emu::Arguments& arguments) {
  const char* id = getenv(emu::wire::kTenantVariable);
  if (id == nullptr) throw std::runtime_error("run-tenant is internal; use tenant");
  emu::run_workload(arguments.take_state_dir(), std::stoul(id));
  return 0;
}

int dispatch(std::vector<std::string> words) {
  using Command = int (*)(emu::Arguments&);
  constexpr std::pair<std::string_view, Command> kCommands[] = {{"join", emu::join_node},
                                                                {"tenant", emu::join_as_tenant},
                                                                {"ctl", emu::control_node},
                                                                {"run-tenant", run_tenant}};
  Command command = emu::run_node;
  for (const auto& [name, named] : kCommands) {
    if (!words.empty() && words[0] == name) command = named;
  }
  if (command != emu::run_node) words.erase(words.begin());
  emu::Arguments arguments(words);
  if (!arguments.wants_help) return command(arguments);
  fmt::print("{}", kHelp);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fputs(fmt::format("wavemeter-emu: {}\n", error.what()).c_str(), stderr);
    return emu::kFailureStatus;
  }
}
