#include "exporter/cli/common/signals.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>

namespace wavemeter::cli {

Signals::Signals() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGCHLD, SIGWINCH}) sigaddset(&taken, signal);
  // Under nohup it is ignored, and blocking it would bring it back.
  struct sigaction hangup{};
  if (::sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaddset(&taken, SIGHUP);
  // Ignored, it would discard a child's exit status.
  ::signal(SIGCHLD, SIG_DFL);
  ::pthread_sigmask(SIG_BLOCK, &taken, &original_mask_);
  fd_.reset(::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
}

Signals::Event Signals::wait(TimePoint deadline, int fd) {
  using std::chrono::milliseconds;
  const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now());
  std::array<pollfd, 2> watched = {{{.fd = fd_.get(), .events = POLLIN}, {.fd = fd, .events = POLLIN}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<int64_t>(left.count(), 0, 3'600'000)));

  signalfd_siginfo info{};
  if (::read(fd_.get(), &info, sizeof info) != sizeof info) return {.readable = watched[1].revents != 0};
  const Event event{.signal = static_cast<int>(info.ssi_signo), .from_terminal = info.ssi_code == SI_KERNEL};
  if (event.asks_to_stop() && !stopped_by_) stopped_by_ = event.signal;
  return event;
}

bool Signals::sleep(Duration length) {
  const TimePoint deadline = Clock::now() + length;
  while (!stopped_by_ && Clock::now() < deadline) wait(deadline);
  return !stopped_by_;
}

}  // namespace wavemeter::cli
