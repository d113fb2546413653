#include "emulator/wire/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "emulator/wire/messages.h"

namespace emu::wire {
namespace {

constexpr uint32_t kLargestBody = 64U << 20;

struct Header {
  int32_t code;
  uint32_t size;
};

// Goes through a descriptor of the directory, whose own path may be too long for a socket address.
Connection open_socket(const std::string& state_dir, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Connection directory(static_cast<int>(syscall(SYS_openat, AT_FDCWD, state_dir.c_str(), O_PATH | O_CLOEXEC)));
  if (!directory) return {};
  Connection connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory.fd(), kSocketName);
  if (!connection || attach(connection.fd(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return connection;
}

bool receive_all(int fd, char* data, size_t size) {
  while (size > 0) {
    const ssize_t got = recv(fd, data, size, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    data += got;
    size -= got;
  }
  return true;
}

}  // namespace

Connection::~Connection() {
  if (fd_ >= 0) close(fd_);
}

Connection Connection::dial(const std::string& state_dir) { return open_socket(state_dir, connect); }

Connection Connection::listen(const std::string& state_dir) {
  Connection listener = open_socket(state_dir, bind);
  if (!listener || ::listen(listener.fd(), SOMAXCONN) != 0) return {};
  return listener;
}

bool Connection::send(const Message& message) const {
  std::string frame(bytes_of(Header{message.code, static_cast<uint32_t>(message.body.size())}));
  frame += message.body;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(fd_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<Message> Connection::receive() const {
  Header header{};
  if (!receive_all(fd_, reinterpret_cast<char*>(&header), sizeof header) || header.size > kLargestBody) return {};
  Message message{header.code, std::string(header.size, '\0')};
  if (!receive_all(fd_, message.body.data(), message.body.size())) return {};
  return message;
}

Message Connection::call(const Message& request) const {
  std::optional<Message> reply = send(request) ? receive() : std::nullopt;
  return reply ? std::move(*reply) : Message{.code = ENODEV};
}

}  // namespace emu::wire
