#include "emulator/cli/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "emulator/cli/commands.h"
#include "emulator/node/driver.h"
#include "emulator/node/session.h"
#include "emulator/node/tenants.h"

namespace emu {
namespace {

constexpr int kSignalStatus = 128;
constexpr Nanos kPatienceAtExit = 3 * kSecond;

int watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGCHLD, SIG_DFL);  // children of a process that ignores it leave no status
  return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

}  // namespace

Supervisor::Supervisor(Node& node, const wire::Connection& listener)
    : node_(node), listener_(listener), signal_fd_(watch_signals()) {}

int Supervisor::run(Lock& lock, const Program& command) {
  try {
    serve_until(lock, [&] {
      const auto starting = [](const Tenant& tenant) { return tenant.state == Tenant::State::kStarted; };
      return status_ || node_.failed || std::ranges::none_of(node_.tenants, starting);
    });
    if (!status_ && !node_.failed) {
      if (node_.scenario.clock == ClockStart::kCommand) node_.start_clock();
      command_pid_ = spawn(command, SIGTERM, false);
      serve_until(lock, [&] { return status_.has_value(); });
    }
  } catch (const std::exception& error) {
    node_.report_failure(error.what());
  }
  end_tenants(lock);
  return status_.value_or(kFailureStatus);
}

void Supervisor::serve_until(Lock& lock, const std::function<bool()>& over, Nanos deadline) {
  const auto start_tenant = [&](const Tenant& tenant) {
    // A group of its own keeps the terminal's signals from it.
    return spawn(tenant_program(node_.files.root(), node_.rocr, std::to_string(tenant.id)), SIGKILL, true);
  };
  while (true) {
    const Nanos due = std::min(tend_tenants(node_, start_tenant), deadline);
    if (over() || now() >= deadline) return;
    pollfd sources[] = {{listener_.fd(), POLLIN}, {signal_fd_, POLLIN}, {node_.change_fd, POLLIN}};
    const timespec timeout = to_timespec(std::max<Nanos>(due - now(), 0));
    lock.unlock();
    ppoll(sources, std::size(sources), &timeout, nullptr);
    lock.lock();
    eventfd_t changes = 0;
    if (sources[0].revents != 0) accept();
    if (sources[1].revents != 0) take_signals();
    if (sources[2].revents != 0) eventfd_read(node_.change_fd, &changes);
  }
}

void Supervisor::accept() {
  wire::Connection connection(accept4(listener_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection && errno == EMFILE) throw std::system_error(errno, std::generic_category(), "accept");
  if (connection) std::thread(serve_connection, std::ref(node_), std::move(connection)).detach();
}

void Supervisor::take_signals() {
  signalfd_siginfo info{};
  while (read(signal_fd_, &info, sizeof info) == sizeof info) {
    const auto number = static_cast<int>(info.ssi_signo);
    if (number == SIGCHLD) {
      reap();
    } else if (status_ || number == SIGPIPE) {
      continue;
    } else if (command_pid_ == 0) {
      status_ = kSignalStatus + number;
    } else if (info.ssi_code != SI_KERNEL || number == SIGHUP) {  // the terminal's keys reach COMMAND by themselves
      kill(command_pid_, number);
    }
  }
}

void Supervisor::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == command_pid_) status_ = WIFSIGNALED(status) ? kSignalStatus + WTERMSIG(status) : WEXITSTATUS(status);
    for (Tenant& tenant : node_.tenants) {
      if (tenant.is_child && tenant.pid == pid && !tenant.ended()) note_exit(tenant, status);
    }
  }
}

void Supervisor::note_exit(Tenant& tenant, int wait_status) {
  const bool killed =
      WIFSIGNALED(wait_status) && (WTERMSIG(wait_status) == SIGKILL || WTERMSIG(wait_status) == SIGTERM);
  if (wait_status != 0 && !killed && !tenant.dismissed) node_.report_failure(label_of(tenant) + " failed");
  bury_the_dead(node_);
  tenant_ended(node_, tenant);
}

void Supervisor::end_tenants(Lock& lock) {
  status_ = status_.value_or(kFailureStatus);
  const auto all_gone = [&] {
    for (Tenant& tenant : node_.tenants) dismiss(node_, tenant);
    return std::ranges::all_of(
        node_.tenants, [](const Tenant& tenant) { return !tenant.in_cgroup && (tenant.ended() || !tenant.is_child); });
  };
  for (Tenant& tenant : node_.tenants) dismiss(node_, tenant);
  // Tenants that joined by themselves end when they lose their connection.
  for (const Tenant& tenant : node_.tenants) {
    if (!tenant.is_child && !tenant.ended()) shutdown(tenant.connection, SHUT_RDWR);
  }
  serve_until(lock, all_gone, now() + kPatienceAtExit);
  bury_the_dead(node_);
}

}  // namespace emu
