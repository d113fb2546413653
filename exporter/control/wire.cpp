#include "exporter/control/wire.h"

#include <sys/socket.h>

#include <span>

namespace wavemeter::control {
namespace {

// Repeats `move_some`, a send or a receive, until it has moved every byte.
template <typename Byte, typename Move>
Result<> move_all(std::span<Byte> bytes, const Move& move_some) {
  while (!bytes.empty()) {
    const ssize_t moved = move_some(bytes);
    if (moved < 0 && errno == EINTR) continue;
    if (moved == 0) return fail("the other side closed the control socket");
    if (moved < 0) return fail_errno("the control socket", errno == EAGAIN ? ETIMEDOUT : errno);
    bytes = bytes.subspan(static_cast<size_t>(moved));
  }
  return {};
}

Result<> send_all(int socket, std::span<const std::byte> bytes) {
  return move_all(bytes, [&](auto rest) { return ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

Result<> receive_all(int socket, std::span<std::byte> bytes) {
  return move_all(bytes, [&](auto rest) { return ::recv(socket, rest.data(), rest.size(), 0); });
}

}  // namespace

Result<sockaddr_un> address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    return fail("--path.control-socket must have 1 to {} bytes, and has {}", sizeof address.sun_path - 1, path.size());
  }
  path.copy(address.sun_path, path.size());
  return address;
}

void set_timeouts(int socket, Duration receive, Duration send) {
  for (const auto& [option, duration] : {std::pair(SO_RCVTIMEO, receive), std::pair(SO_SNDTIMEO, send)}) {
    const timeval timeout{.tv_sec = duration / std::chrono::seconds(1)};
    ::setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
  }
}

Result<> send_message(int socket, std::string_view message) {
  const auto size = static_cast<uint32_t>(message.size());
  return send_all(socket, std::as_bytes(std::span(&size, 1))).and_then([&] {
    return send_all(socket, std::as_bytes(std::span(message)));
  });
}

Result<std::string> receive_message(int socket, size_t limit) {
  uint32_t size = 0;
  if (auto got = receive_all(socket, std::as_writable_bytes(std::span(&size, 1))); !got) return Failure(got.error());
  if (size > limit) return fail("a message of {} bytes is over the limit of {}", size, limit);
  std::string message(size, '\0');
  return receive_all(socket, std::as_writable_bytes(std::span(message))).map([&] { return std::move(message); });
}

}  // namespace wavemeter::control
