#include "exporter/cli/doctor/kernel_runner.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <thread>

#include "base/child.h"
#include "base/text.h"
#include "collector/sources/counters/helper_program.h"
#include "exporter/cli/doctor/selftest/protocol.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;

// A process whose GPU hangs cannot end until the driver has reset it.
constexpr Duration kExitPatience = 2s;

Result<KernelRun> parse_run(std::string_view words) {
  std::vector<int64_t> numbers;
  for (const std::string_view word : split(words, ' ')) numbers.push_back(parse_integer<int64_t>(word).value_or(0));
  if (numbers.size() != 3 || numbers[0] <= 0 || numbers[1] <= 0) return fail("wavemeter-selftest said \"{}\"", words);
  KernelRun run{.waves = static_cast<uint64_t>(numbers[0]), .seconds = to_seconds(Duration(numbers[1]))};
  if (numbers[2] >= 0) run.read_index_seconds = to_seconds(Duration(numbers[2]));
  return run;
}

}  // namespace

Result<std::unique_ptr<KernelRunner>> KernelRunner::start(const status::GpuView& gpu, const std::string& rocr_path,
                                                          const Signals& signals) {
  const auto program = counters::find_helper_program("wavemeter-selftest");
  if (!program) return Failure(program.error());
  const auto rocr = counters::find_rocr_directory(rocr_path);
  if (!rocr) return Failure(rocr.error());
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("socketpair", errno);
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  const auto pid = start_child({.arguments = {*program, gpu.target, std::to_string(gpu.kfd_id), gpu.gpu},
                                .environment = counters::rocr_environment(*rocr),
                                .signal_mask = signals.original_mask(),
                                .descriptors = {theirs.get(), theirs.get(), theirs.get()}});
  if (!pid) return Failure(pid.error());
  return std::unique_ptr<KernelRunner>(new KernelRunner(*pid, std::move(ours)));
}

KernelRunner::~KernelRunner() {
  ::kill(pid_, SIGKILL);
  const TimePoint deadline = Clock::now() + kExitPatience;
  while (::waitpid(pid_, nullptr, WNOHANG) == 0 && Clock::now() < deadline) std::this_thread::sleep_for(2ms);
}

// A failure to send shows in answer().
void KernelRunner::launch(uint64_t waves) {
  const std::string line = fmt::format("{}\n", waves);
  ::send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<Result<KernelRun>> KernelRunner::answer() {
  std::array<char, 4096> buffer{};
  const ssize_t length = ::recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  const bool closed = length == 0 || (length < 0 && errno != EAGAIN);
  if (length > 0) unread_.append(buffer.data(), length);
  for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
    const std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    if (line == selftest::kReady) return KernelRun{};
    if (line.starts_with(selftest::kRan)) return parse_run(line.substr(selftest::kRan.size()));
    if (line.starts_with(selftest::kError)) return fail("{}", line.substr(selftest::kError.size()));
    if (!line.empty()) last_words_ = ": " + line;
  }
  if (closed) return fail("wavemeter-selftest ended early{}", last_words_);
  return std::nullopt;
}

}  // namespace wavemeter::cli
