// floor_server FILE ENCODING: answers every request with FILE from a ready buffer, until a signal ends it.
// No server that copies its answer to the kernel can cost less.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "base/fd.h"
#include "base/files.h"
#include "base/log.h"

int main(int argc, char** argv) {
  using namespace wavemeter;
  constexpr size_t kLargestBody = size_t{1} << 30;
  const auto body = argc == 3 ? read_file(argv[1], kLargestBody) : fail("usage: floor_server FILE ENCODING");
  if (!body) {
    log::error("{}", body.error().message);
    return 2;
  }
  const std::string answer = fmt::format("HTTP/1.1 200 OK\r\nContent-Encoding: {}\r\nContent-Length: {}\r\n\r\n{}",
                                         argv[2], body->size(), *body);

  const UniqueFd listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener.get(), generic, size) != 0 || ::listen(listener.get(), 1) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    log::error("{}", fail_errno("cannot listen", errno).value().message);
    return 1;
  }
  log::info("listening on http://127.0.0.1:{}", ntohs(address.sin_port));
  while (const UniqueFd client{::accept(listener.get(), nullptr, nullptr)}) {
    std::array<char, 4096> request{};
    if (::recv(client.get(), request.data(), request.size(), 0) > 0) {
      ::send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    }
  }
  return 1;
}
