#include "collector/counters/sampler_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "collector/counters/helper_program.h"

namespace wavemeter::counters {
namespace {

// Returns 0 or errno. The child gets no descriptor but its socket and the log, and no blocked signal.
int spawn(pid_t& pid, std::string program, std::vector<std::string> variables, int socket) {
  std::vector<char*> environment;
  environment.reserve(variables.size() + 1);
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  const std::array<char*, 2> arguments = {program.data(), nullptr};

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, socket, protocol::kSamplerSocket);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&files, protocol::kSamplerSocket + 1);

  sigset_t none;
  ::sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const int error = ::posix_spawn(&pid, program.c_str(), &files, &attributes, arguments.data(), environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

Result<std::unique_ptr<SamplerProcess>> SamplerProcess::start(const std::string& program,
                                                              const std::string& rocr_directory) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("socketpair", errno);
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  pid_t pid = 0;
  if (const int error = spawn(pid, program, rocr_environment(rocr_directory), theirs.get()); error != 0) {
    return fail_errno(program, error);
  }
  return std::unique_ptr<SamplerProcess>(new SamplerProcess(pid, std::move(ours)));
}

// A request that is lost goes unanswered, and that is noticed.
void SamplerProcess::send(const protocol::Request& request) {
  ::send(socket_.get(), &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool SamplerProcess::receive(protocol::Reply& reply, std::span<const std::byte>& results) {
  if (!socket_) return false;
  std::array<iovec, 2> parts = {{{&reply, sizeof reply}, {results_.data(), results_.size()}}};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t bytes = ::recvmsg(socket_.get(), &message, MSG_DONTWAIT);
  if (bytes < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (bytes < static_cast<ssize_t>(sizeof reply)) {
    socket_.reset();
    return false;
  }
  results = std::span(results_).first(static_cast<size_t>(bytes) - sizeof reply);
  return true;
}

void SamplerProcess::ask_to_exit() {
  socket_.reset();
  if (!reaped_) ::kill(pid_, SIGCONT);  // a stopped sampler could not send STOP
}

void SamplerProcess::kill() const {
  if (!reaped_) ::kill(pid_, SIGKILL);
}

std::optional<std::string> SamplerProcess::reap() {
  int status = 0;
  if (::waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
  reaped_ = true;
  if (WIFSIGNALED(status)) return fmt::format("signal {}", WTERMSIG(status));
  return fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace wavemeter::counters
