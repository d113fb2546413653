#include "exporter/control/server.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

#include "exporter/control/client.h"
#include "exporter/control/conversation.h"
#include "exporter/control/wire.h"

namespace wavemeter::control {
namespace {

constexpr size_t kMostClients = 32;  // of each access, so that those who watch cannot keep root out
constexpr size_t kLargestWatchersRequest = 4096;
constexpr size_t kLargestRequest = size_t{16} << 20;
constexpr Duration kSendPatience = std::chrono::seconds(10);

// Removes the socket of a daemon that was killed, and nothing else.
Result<> clear_path(const std::string& path) {
  struct stat file{};
  if (::lstat(path.c_str(), &file) != 0) return {};
  if (!S_ISSOCK(file.st_mode)) return fail("{} exists and is not a socket", path);
  const auto other = Client::connect(path);
  if (other) return fail("another daemon listens on {}", path);
  if (!no_daemon(other.error())) return Failure(other.error());
  ::unlink(path.c_str());
  return {};
}

void make_directory_for(const std::string& path, mode_t mode) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return;
  const std::string directory = path.substr(0, slash);
  if (::mkdir(directory.c_str(), mode) == 0) ::chmod(directory.c_str(), mode);  // whatever the umask
}

}  // namespace

Result<std::unique_ptr<Server>> Server::start(const std::string& path, std::optional<Group> watchers,
                                              node::Collector& collector) {
  const auto address = address_of(path);
  if (!address) return Failure(address.error());
  make_directory_for(path, watchers ? 0755 : 0700);
  if (const auto cleared = clear_path(path); !cleared) return Failure(cleared.error());

  UniqueFd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // The file takes the socket's mode, so it is never open to others unasked. Giving it to the group would take
  // CAP_CHOWN; with one, anybody may connect, and is then checked.
  if (::fchmod(listener.get(), 0600) != 0 ||
      ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0 ||
      (watchers && ::chmod(path.c_str(), 0666) != 0) || ::listen(listener.get(), kMostClients) != 0) {
    return fail_errno(path, errno);
  }
  return std::unique_ptr<Server>(new Server(path, std::move(watchers), collector, std::move(listener)));
}

Server::Server(std::string path, std::optional<Group> watchers, node::Collector& collector, UniqueFd listener)
    : path_(std::move(path)),
      watchers_(std::move(watchers)),
      collector_(collector),
      listener_(std::move(listener)),
      acceptor_(&Server::accept_clients, this) {}

Server::~Server() {
  ::unlink(path_.c_str());
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (Connection& connection : connections_) ::shutdown(connection.socket.get(), SHUT_RDWR);
  for (Connection& connection : connections_) connection.thread.join();
}

void Server::accept_clients() {
  ::pthread_setname_np(::pthread_self(), "control");
  while (true) {
    UniqueFd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && errno == EINVAL) return;  // shut down
    connections_.remove_if([](Connection& connection) {
      if (connection.finished) connection.thread.join();
      return !connection.thread.joinable();
    });
    if (!socket) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      continue;
    }
    const Access access = access_of_peer(socket.get(), watchers_);
    if (const Result<> admitted = admit(access); !admitted) {
      std::ignore = send_message(socket.get(), "-" + admitted.error().message);
    } else {
      Connection& connection = connections_.emplace_back();
      connection.socket = std::move(socket);
      connection.access = access;
      connection.thread = std::thread(&Server::talk, this, std::ref(connection));
    }
  }
}

Result<> Server::admit(Access access) const {
  if (access == Access::kNone) {
    return fail("only root may control the daemon{}",
                watchers_ ? fmt::format(", and the group {} watch it", watchers_->name) : "");
  }
  if (std::cmp_less(std::ranges::count(connections_, access, &Connection::access), kMostClients)) return {};
  return fail("the daemon already has {} clients", kMostClients);
}

void Server::talk(Connection& connection) {
  const int socket = connection.socket.get();
  set_timeouts(socket, Duration::zero(), kSendPatience);  // a borrower may be silent for as long as it likes
  Conversation conversation(collector_, connection.access, last_watched_flush_);
  const size_t limit = connection.access == Access::kControl ? kLargestRequest : kLargestWatchersRequest;
  while (const auto request = receive_message(socket, limit)) {
    const auto result = conversation.answer(*request);
    if (!send_message(socket, result ? "+" + *result : "-" + result.error().message)) break;
  }
  ::shutdown(socket, SHUT_RDWR);
  connection.finished = true;
}

}  // namespace wavemeter::control
