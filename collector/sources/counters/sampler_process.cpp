#include "collector/sources/counters/sampler_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "base/child.h"
#include "collector/sources/counters/helper_program.h"

namespace wavemeter::counters {

Result<std::unique_ptr<SamplerProcess>> SamplerProcess::start(const std::string& program,
                                                              const std::string& rocr_directory) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("socketpair", errno);
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  const UniqueFd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!nothing) return fail_errno("/dev/null", errno);
  static_assert(protocol::kSamplerSocket == 3);
  const auto pid = start_child({.arguments = {program},
                                .environment = rocr_environment(rocr_directory),
                                .descriptors = {nothing.get(), STDERR_FILENO, STDERR_FILENO, theirs.get()}});
  if (!pid) return Failure(pid.error());
  return std::unique_ptr<SamplerProcess>(new SamplerProcess(*pid, std::move(ours)));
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
