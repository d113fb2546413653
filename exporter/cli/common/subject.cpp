#include "exporter/cli/common/subject.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/child.h"
#include "base/process_stat.h"
#include "base/text.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPidPollPeriod = 100ms;
constexpr Duration kTermPatience = 5s;

// A zombie has ended, although it can still be signalled.
bool is_running(int32_t pid) {
  const auto stat = read_process_stat("/proc", pid);
  return stat ? !stat->zombie : ::kill(pid, 0) == 0 || errno == EPERM;
}

std::shared_ptr<Family> family_of(const SubjectOptions& options) {
  if (!options.pids.empty()) return std::make_shared<Family>(options.pids, !options.no_inherit);
  if (options.all || options.command.empty()) return nullptr;
  // The command's orphans are handed to this process, so all of its descendants stay ours.
  return std::make_shared<Family>(std::vector{::getpid()}, !options.no_inherit);
}

}  // namespace

Subject::Subject(const SubjectOptions& options, Signals& signals)
    : options_(options), signals_(signals), family_(family_of(options)) {}

Result<> Subject::check() const {
  const auto missing = std::ranges::find_if_not(options_.pids, is_running);
  if (missing != options_.pids.end()) return fail("-p: there is no process {}", *missing);
  return {};
}

std::string Subject::describe() const {
  if (!options_.pids.empty()) return fmt::format("process {}", fmt::join(options_.pids, ", "));
  if (!family_) return "all processes";
  return fmt::format("'{}'", printable(fmt::format("{}", fmt::join(options_.command, " "))));
}

Result<> Subject::start() {
  if (options_.command.empty()) return {};
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  return start_child({.arguments = options_.command, .signal_mask = signals_.original_mask()}).map([this](pid_t pid) {
    running_ = pid;
    if (family_ && options_.pids.empty()) family_->add_command(pid);
  });
}

bool Subject::has_ended() {
  if (options_.command.empty()) {
    return signals_.stopped_by() || (!options_.pids.empty() && std::ranges::none_of(options_.pids, is_running));
  }
  // Orphans are reaped too. The sampler is another thread's child, and is left to that thread.
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
    if (pid != running_) continue;
    running_.reset();
    exit_status_ = exit_status_of(status);
  }
  return !running_;
}

bool Subject::wait(TimePoint deadline) {
  do {
    const auto event =
        signals_.wait(options_.pids.empty() ? deadline : std::min(deadline, Clock::now() + kPidPollPeriod));
    // A terminal has signalled the command already, and a broken pipe is ours alone.
    if (running_ && event.asks_to_stop() && !event.from_terminal && event.signal != SIGPIPE) {
      ::kill(*running_, event.signal);
    }
    if (has_ended()) return true;
  } while (Clock::now() < deadline);
  return false;
}

int Subject::finish() {
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (!running_) break;
    ::kill(*running_, signal);
    wait(Clock::now() + kTermPatience);
  }
  return running_ ? 128 + SIGKILL : exit_status_;
}

}  // namespace wavemeter::cli
