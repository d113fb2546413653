#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "collector/sampler/rocr/agents.h"
#include "exporter/cli/doctor/selftest/code_objects.h"
#include "exporter/cli/doctor/selftest/launcher.h"
#include "exporter/cli/doctor/selftest/protocol.h"

namespace wavemeter::selftest {
namespace {

void say(std::string_view word, std::string_view rest = "") {
  fmt::print("{}{}\n", word, rest);
  std::fflush(stdout);
}

// Frees nothing: the GPU may still be using it.
[[noreturn]] void give_up(const Error& error) {
  say(kError, printable(error.message));
  ::_exit(1);
}

Result<Launcher> prepare(std::string_view target, uint32_t kfd_id, std::string_view pci_address) {
  const auto code_object = code_object_for(target);
  if (code_object.empty()) return fail("there is no test kernel for {}", target);
  const auto started =
      rocr::load_library().and_then([](const std::string&) { return rocr::check(ROCR(hsa_init)(), "starting ROCr"); });
  if (!started) return Failure(started.error());
  const auto gpu = rocr::find_gpu_agent(kfd_id, pci_address);
  if (!gpu) return fail("ROCr does not see {}", pci_address);
  return Launcher::create(*gpu, code_object, give_up);
}

void serve(Launcher& launcher) {
  say(kReady);
  for (std::array<char, 32> line{}; std::fgets(line.data(), line.size(), stdin) != nullptr;) {
    const auto waves = parse_integer<uint64_t>(line.data());
    const auto launch = waves ? launcher.launch(*waves) : fail("\"{}\" is not a number of waves", trim(line.data()));
    if (!launch) give_up(launch.error());
    say(kRan, fmt::format("{} {} {}", launch->waves, launch->length.count(),
                          launch->read_index_moved.value_or(Duration(-1)).count()));
  }
}

}  // namespace
}  // namespace wavemeter::selftest

int main(int argc, char** argv) {
  using namespace wavemeter;
  const auto kfd_id = argc == 4 ? parse_integer<uint32_t>(argv[2]) : std::nullopt;
  if (!kfd_id) {
    std::fputs("This program is started by \"wavemeter doctor --self-test\".\n", stderr);
    return 2;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Or ROCr would leave a dump of the GPU in the working directory after a fault.
  const rlimit no_dumps{};
  ::setrlimit(RLIMIT_CORE, &no_dumps);

  auto launcher = selftest::prepare(argv[1], *kfd_id, argv[3]);
  if (!launcher) selftest::give_up(launcher.error());
  selftest::serve(*launcher);
}
