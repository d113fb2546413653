// Without a descriptor to spare, accept() fails at once and leaves the connection waiting, and civetweb tries again at
// once, for ever. The linker sends the program's calls here (--wrap), so that they pause instead.
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
extern "C" int __real_accept(int socket, sockaddr* address, socklen_t* length);

extern "C" int __wrap_accept(int socket, sockaddr* address, socklen_t* length) {
  const int connection = __real_accept(socket, address, length);
  if (const int code = errno; connection < 0 && (code == EMFILE || code == ENFILE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    errno = code;
  }
  return connection;
}
// NOLINTEND(bugprone-reserved-identifier)
