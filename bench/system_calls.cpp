// system_calls fexit|tracepoint: what the queue probe adds to the system calls of every process on the node.
// Prints a line for each call: its name, and its nanoseconds without and with the probe, separated by tabs.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "base/fd.h"
#include "base/log.h"
#include "collector/sources/probes/queue_probe.h"

namespace {

using namespace wavemeter;

struct Call {
  std::string_view name;
  std::function<void()> make;
  std::array<double, 2> least_ns = {std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
};

// The batches are short, so that some run without being interrupted.
double least_nanoseconds(const std::function<void()>& make) {
  constexpr int kBatches = 50;
  constexpr int kCallsPerBatch = 500;
  Duration least = Duration::max();
  for (int batch = 0; batch < kBatches; ++batch) {
    const TimePoint start = Clock::now();
    for (int call = 0; call < kCallsPerBatch; ++call) make();
    least = std::min<Duration>(least, Clock::now() - start);
  }
  return static_cast<double>(least.count()) / kCallsPerBatch;
}

Result<> measure(config::EbpfHook hook) {
  constexpr int kRounds = 20;
  const auto probe = activity::QueueProbe::load(hook);
  if (!probe) return Failure(probe.error());
  const UniqueFd null(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::array calls = {Call{"getppid", [] { ::getppid(); }}, Call{"ioctl", [&] { ::ioctl(null.get(), FIOCLEX); }}};
  for (int round = 0; round < 2 * kRounds; ++round) {
    const bool attached = round % 2 == 1;
    const dev_t stand_in_for_kfd = makedev(1, 7);  // /dev/full
    if (auto done = (*probe)->watch(attached ? std::optional(stand_in_for_kfd) : std::nullopt); !done) return done;
    for (Call& call : calls) call.least_ns[attached] = std::min(call.least_ns[attached], least_nanoseconds(call.make));
  }
  for (const Call& call : calls) fmt::print("{}\t{:.0f}\t{:.0f}\n", call.name, call.least_ns[0], call.least_ns[1]);
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view hook = argc == 2 ? argv[1] : "";
  if (hook != "fexit" && hook != "tracepoint") {
    log::error("usage: system_calls fexit|tracepoint");
    return 2;
  }
  const Result<> done = measure(hook == "fexit" ? config::EbpfHook::kFexit : config::EbpfHook::kTracepoint);
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
