#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <thread>

#include "base/fd.h"
#include "collector/node/collector.h"
#include "exporter/control/access.h"

namespace wavemeter::control {

// Listens on the control socket, for root, the daemon's own user and a group that may watch.
class Server {
 public:
  // Fails where another daemon listens there. `collector` must outlive it.
  static Result<std::unique_ptr<Server>> start(const std::string& path, std::optional<Group> watchers,
                                               node::Collector& collector);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  struct Connection {
    UniqueFd socket;
    Access access = Access::kNone;
    std::thread thread;
    std::atomic<bool> finished = false;
  };

  Server(std::string path, std::optional<Group> watchers, node::Collector& collector, UniqueFd listener);
  void accept_clients();
  Result<> admit(Access access) const;
  void talk(Connection& connection);

  std::string path_;
  std::optional<Group> watchers_;
  node::Collector& collector_;
  std::atomic<TimePoint> last_watched_flush_;
  UniqueFd listener_;
  std::list<Connection> connections_;
  std::thread acceptor_;
};

}  // namespace wavemeter::control
