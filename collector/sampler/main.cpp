#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/capabilities.h"
#include "collector/sampler/replies.h"
#include "collector/sampler/runtime.h"
#include "collector/sampler/server.h"

namespace {

using wavemeter::protocol::kSamplerSocket;

constexpr unsigned kSecondsToExit = 2;

pid_t daemon_pid = 0;

// Ends the requests, which sends STOP. The alarm ends the process even where ROCr is stuck.
void begin_exit(int /*signal*/) {
  ::shutdown(kSamplerSocket, SHUT_RD);
  ::alarm(kSecondsToExit);
}

void exit_if_orphaned(int signal) {
  if (::getppid() != daemon_pid) begin_exit(signal);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

// The signal for the daemon's death is SIGCONT: SIGKILL would leave the counters running, and any other would not
// reach a sampler that has been stopped.
void tie_life_to_daemon() {
  handle(SIGINT, SIG_IGN);
  handle(SIGHUP, SIG_IGN);
  handle(SIGTERM, begin_exit);
  handle(SIGCONT, exit_if_orphaned);
  ::prctl(PR_SET_PDEATHSIG, SIGCONT);
  exit_if_orphaned(SIGCONT);
}

// The limit stops ROCr's GPU dumps. A core_pattern that is a pipe ignores it, but not the dumpable flag.
void forbid_core_files() {
  const rlimit none{0, 0};
  ::setrlimit(RLIMIT_CORE, &none);
  ::prctl(PR_SET_DUMPABLE, 0);
}

}  // namespace

int main() {
  ucred daemon{};
  socklen_t size = sizeof daemon;
  if (::getsockopt(kSamplerSocket, SOL_SOCKET, SO_PEERCRED, &daemon, &size) != 0) {
    std::fputs("wavemeter-sampler is started by wavemeter, not by hand\n", stderr);
    return 2;
  }
  daemon_pid = daemon.pid;
  std::ignore = wavemeter::keep_only_capabilities({CAP_PERFMON, CAP_DAC_READ_SEARCH});
  forbid_core_files();
  tie_life_to_daemon();

  const wavemeter::protocol::Reply greeting = wavemeter::sampler::start_runtime();
  wavemeter::sampler::send_reply(greeting);
  if (greeting.reason != wavemeter::protocol::Reason::kOk) ::_exit(1);
  wavemeter::sampler::serve_requests();
}
